// weir, streaming SQL on Kafka, as one C file: cc -O2 weir.c -pthread -lm -o weir
// `make dist` joins it from the files that the #line marks name.
//
// What follows stands for the Makefile's LANGUAGE flags.
#define _GNU_SOURCE 1
#define _FILE_OFFSET_BITS 64
#define _TIME_BITS 64

// A fused multiply and add rounds differently, so answers would depend on the processor.
#if defined(__clang__)
#pragma STDC FP_CONTRACT OFF
#elif defined(__FP_FAST_FMA)
#pragma GCC optimize("fp-contract=off")
#endif
