# `make install`, `make dist`, and the tests of both. The Makefile includes this.

PREFIX ?= /usr/local

.PHONY: install dist test-dist test-arm arm-programs

install: build/weir
	cmd/package/install $< "$(PREFIX)" "$(DESTDIR)"

# One C file

AMALGAMATE = @mkdir -p $(@D) && LC_ALL=C awk -f cmd/package/amalgamate.awk $(filter %.c,$^) >$@
JOINED := cmd/package/amalgamate.awk cmd/package/package.mk $(call find,$(FOLDERS),*.h) $(CONSOLE)

build/dist/weir.c: $(SOURCES) $(JOINED)
	$(AMALGAMATE)

# Static programs. To fit in 2 MB, only the inner loops are built for speed. The rest of what
# handles each row is balanced, and all else is as small as it can be.

# A name that matches no file is kept, so that renaming a file here stops the build.
in = $(foreach name,$(2:%=$1/%.c),$(or $(filter $(name),$(LIBRARY)),$(name)))
HOT := $(call in,json,scan% fill follow walk split_lines write) $(call in,base,key% checksum% utf8) \
       $(call in,base/compress,%_decode inflate zstd_literals zstd_sequences) \
       $(call in,base/value,number_format number_parse time_parse time_model) \
       $(call in,window,table sorted) $(call in,kproto/log,records) $(call in,avro,run scalars) \
       $(call in,net/crypto,gcm_vector chacha) $(call in,sql/aggregate,count sum)
WARM := $(call in,base,arena batch buffer bytes split vector) $(call in,base/digest,blocks) \
        $(call in,base/compress,%_encode fse huffman) $(call in,base/value,calendar numeral time_format) \
        $(call in,json,convert decode split token) $(call in,avro,measure value) \
        $(call in,protobuf/read,run scalars scan) $(call in,text,csv_cells csv_decode csv_split csv_value) \
        $(call in,window,entries groups panes watermarks) $(call in,window/group,aggregator partials) \
        $(call in,window/join,index timeline) $(call in,net/crypto,aes gcm modular) \
        $(call in,sql/expression,rows) $(call in,sql/cast,cast) \
        $(call in,sql/function,arithmetic comparison) $(call in,engine/format,json) \
        $(call in,engine/run,intake)
PARTS := hot warm cold
ARCHITECTURES := x86_64 aarch64 armhf
# Zig turns crc32 off by name. Only code that has asked the processor first uses it.
TARGET_x86_64 := -target x86_64-linux-musl -mcpu=baseline+crc32
TARGET_aarch64 := -target aarch64-linux-musl -mcpu=baseline
TARGET_armhf := -target thumb-linux-musleabihf -mcpu=generic+v7a+vfp3d16-neon-d32
DEBIAN_x86_64 := amd64
DEBIAN_aarch64 := arm64
DEBIAN_armhf := armhf
STATIC := -std=c11 -g0 -fno-PIE -fno-sanitize=all -fomit-frame-pointer -fno-unwind-tables \
          -fno-asynchronous-unwind-tables -ffunction-sections -fdata-sections \
          -fno-stack-protector -Xclang -fmerge-functions
STATIC_LINK := -O2 -s -static -Wl,--gc-sections,-z,stack-size=8388608
LEVEL_hot := -O2 -fno-unroll-loops
LEVEL_warm := -Os
# Zig would take a plain -Oz for -Os.
LEVEL_cold := -Os -Xclang -Oz -fno-vectorize -fno-slp-vectorize
LEVEL_main := $(LEVEL_cold)
LEVEL_unit := -O0

build/static/hot.c: $(HOT) $(JOINED)
	$(AMALGAMATE)
build/static/warm.c: $(filter-out $(HOT),$(WARM)) $(JOINED)
	$(AMALGAMATE)
build/static/cold.c: $(filter-out $(HOT) $(WARM),$(LIBRARY)) $(JOINED)
	$(AMALGAMATE)
build/static/main.c: cmd/main.c $(JOINED)
	$(AMALGAMATE)
build/static/unit.c: $(UNIT_SOURCES) $(call find,test test/unit,*.h) $(JOINED)
	$(AMALGAMATE)

# The code for x86-64 is the largest, and fits only if its cold part and main are shrunk as a whole.
# A tail call repeats its caller's epilogue, and a large frame lengthens each offset in the caller.
# `zig cc` passes no options on to the linker's optimiser, so a link of its own makes the object.
PROGRAM_x86_64 := hot warm shrunk
build/static/x86_64/cold.o build/static/x86_64/main.o: \
    STATIC += -flto=full -fno-optimize-sibling-calls -finline-max-stacksize=256
SHRINK := -enable-machine-outliner -machine-outliner-reruns=2 -apply-ext-tsp-for-size \
          -tail-merge-size=1 -disable-machine-licm -vectorize-loops=false
build/static/x86_64/shrunk.o: $(patsubst %,build/static/x86_64/%.o,$(PARTS) main)
	@cmd/package/zig ld.lld $^ --entry=main --unresolved-symbols=ignore-all -o $(@D)/discarded \
	    $(SHRINK:%=-mllvm %) --lto-obj-path=$@

define architecture
build/static/$1/%.o: build/static/%.c
	@mkdir -p $$(@D)
	@echo "cc $1 $$<"
	@cmd/package/zig cc $$(TARGET_$1) $$(STATIC) $$(LEVEL_$$*) -c $$< -o $$@
build/dist/weir-linux-$1: $(patsubst %,build/static/$1/%.o,$(or $(PROGRAM_$1),$(PARTS) main))
	@mkdir -p $$(@D)
	@cmd/package/zig cc $$(TARGET_$1) $$(STATIC_LINK) $$^ -o $$@
build/static/$1/unit: $(patsubst %,build/static/$1/%.o,$(PARTS) unit)
	@cmd/package/zig cc $$(TARGET_$1) $$(STATIC_LINK) $$^ -o $$@
build/dist/weir_$(DEBIAN_$1).deb: build/dist/weir-linux-$1 $(NATIVE) $(PACKED)
	cmd/package/deb $$< $(DEBIAN_$1) $(NATIVE) $$@
endef
NATIVE := build/dist/weir-linux-$(patsubst arm%,armhf,$(shell uname -m))
PACKED := README.md $(wildcard docs/*.* docs/examples/* cmd/package/*)
$(foreach name,$(ARCHITECTURES),$(eval $(call architecture,$(name))))

build/dist/SHA256SUMS: build/dist/weir.c $(ARCHITECTURES:%=build/dist/weir-linux-%) \
                       $(foreach name,$(ARCHITECTURES),build/dist/weir_$(DEBIAN_$(name)).deb)
	cd $(@D) && sha256sum $(^F) >$(@F)

dist: build/dist/SHA256SUMS

test-dist: dist build/weir build/sanitize/sql-cases
	@PYTHONPATH=test/kafka $$(test/python-tools)/pytest test/dist/check_dist.py test/dist/check_install.py

test-arm: build/sanitize/sql-cases
	@test/run arm

arm-programs: $(foreach name,aarch64 armhf,build/dist/weir-linux-$(name) build/static/$(name)/unit)
