# `make` builds build/weir with only a C compiler. docs/development.md explains the other targets.

FOLDERS := base net json avro protobuf text kproto window sql engine cmd
find = $(sort $(wildcard $(foreach folder,$1,$(folder)/$2 $(folder)/*/$2)))
SOURCES := $(call find,$(FOLDERS),*.c)
LIBRARY := $(filter-out cmd/main.c,$(SOURCES))
UNIT_SOURCES := $(call find,test/unit,*.c)
FUZZ_NAMES := $(filter-out replay,$(basename $(notdir $(wildcard fuzz/*.c))))
TEST_SOURCES := $(call find,test test/unit fuzz,*.c)
HEADERS := $(call find,$(FOLDERS) test test/unit fuzz,*.h)

CFLAGS ?= -O2 -g
LANGUAGE := -std=c11 -I. -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -D_TIME_BITS=64 -ffp-contract=off
WARNINGS := -Wall -Wextra -Wconversion -Wshadow -Wvla -Wstrict-prototypes -Wmissing-prototypes
SANITIZE := -O1 -g1 -fno-omit-frame-pointer -fsanitize=address,undefined -fno-sanitize-recover=all
COVERAGE := -fprofile-instr-generate -fcoverage-mapping
LIBS := -pthread -lm
CLANG ?= clang
LINK_release = $(CC) $(CFLAGS)
LINK_sanitize = $(CC) $(SANITIZE) $(SANITIZE_LDFLAGS)
LINK_secrets = $(CC)
LINK_arm64 = aarch64-linux-gnu-gcc -static
LINK_arm32 = arm-linux-gnueabihf-gcc -static
FUZZ_SECONDS ?= 600
FUZZ_JOBS ?= 1
FUZZ_HOME ?= build/fuzz/campaign
SEEDS ?= 0-999
KILLS ?= 1000
FAULTS ?= 100
MINUTES ?= 30

.PHONY: all demo test test-programs unit sql differential chaos cluster faults limits races soak \
        debezium bench instructions fuzz fuzz-coverage lint format clean
# Trying the built-in rules on every dependency list would take seconds.
MAKEFLAGS += --no-builtin-rules
.SECONDARY:
.DELETE_ON_ERROR:

all: build/weir

demo: build/weir
	build/weir --from docs/examples/payments.ndjson "SELECT merchant, \
	    TUMBLE(event_time, INTERVAL 1 MINUTE) AS w, count(*) AS n, sum(amount) AS total \
	    FROM payments GROUP BY merchant, w"

test: test-programs
	@test/run native

test-programs: build/weir $(addprefix build/sanitize/,weir unit sql-cases kafka-probe kafka-writer \
               tls-dial tls-calculator weir-with-faults $(FUZZ_NAMES:%=replay-%))

# flavour NAME, COMPILER AND FLAGS: the rules that build objects and their archive in build/NAME.
define flavour
build/$1/%.o: %.c
	@mkdir -p $$(@D)
	@echo "cc $1 $$<"
	@$2 $$(LANGUAGE) $$(WARNINGS) -MMD -MP -c $$< -o $$@
build/$1/weir.a: $$(LIBRARY:%.c=build/$1/%.o)
	@rm -f $$@ && $$(AR) qcsT $$@ $$^
-include $$(patsubst %.c,build/$1/%.d,$$(SOURCES) $$(TEST_SOURCES))
endef
$(eval $(call flavour,release,$$(CC) $$(CFLAGS)))
$(eval $(call flavour,sanitize,$$(CC) $$(SANITIZE)))
$(eval $(call flavour,threads,$$(CC) -O1 -g1 -fsanitize=thread))
$(eval $(call flavour,fuzz,$$(CLANG) $$(SANITIZE) -fsanitize=fuzzer-no-link))
$(eval $(call flavour,coverage,$$(CLANG) $$(COVERAGE)))
$(eval $(call flavour,secrets,$$(CC) -O2 -gdwarf-4 -DSECRETS_UNDER_VALGRIND))
$(eval $(call flavour,arm64,$$(LINK_arm64) -O2))
$(eval $(call flavour,arm32,$$(LINK_arm32) -O2))

# The assembler includes the console's files, which the compiler's dependency lists leave out.
CONSOLE := $(wildcard $(addprefix cmd/ui/*.,html css js svg))
$(foreach name,release sanitize threads fuzz coverage,build/$(name)/cmd/ui/ui.o): $(CONSOLE)

build/weir: build/release/cmd/main.o build/release/weir.a
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBS) -o $@

build/sanitize/weir: build/sanitize/cmd/main.o build/sanitize/weir.a
	@$(LINK_sanitize) $^ $(LIBS) -o $@

build/threads/weir: build/threads/cmd/main.o build/threads/weir.a
	@$(CC) -fsanitize=thread $^ $(LIBS) -o $@

build/sanitize/unit: $(UNIT_SOURCES:%.c=build/sanitize/%.o) build/sanitize/weir.a
	@$(LINK_sanitize) $^ $(LIBS) -o $@

# The linker sends the calls that test/faults/inject.c wraps to it.
WRAPPED = $(shell awk -F ', ' '/^WRAP/ { print $$2 }' test/faults/inject.c)
build/sanitize/weir-with-faults: $(addprefix build/sanitize/,test/faults/inject.o cmd/main.o weir.a)
	@$(LINK_sanitize) $^ $(LIBS) $(WRAPPED:%=-Wl,--wrap=%) -o $@

build/sanitize/kafka-%: build/sanitize/test/kafka/%.o build/sanitize/weir.a
	@$(LINK_sanitize) $^ $(LIBS) -o $@

build/sanitize/tls-dial: build/sanitize/test/tls/dial.o build/sanitize/weir.a
	@$(LINK_sanitize) $^ $(LIBS) -o $@

# The primitives need little else, so they are quick to build for ARM and for valgrind.
CRYPTO := $(call find,net/crypto base/digest,*.c) $(addprefix base/,buffer.c cpu.c error.c memory.c)
build/%/tls-calculator: $(addprefix build/%/,$(CRYPTO:.c=.o) test/tls/calculator.o)
	@$(LINK_$*) $^ $(LIBS) -o $@
build/%/tls-speed: $(addprefix build/%/,$(CRYPTO:.c=.o) test/tls/speed.o)
	@$(LINK_$*) $^ $(LIBS) -o $@

build/sanitize/replay-%: build/sanitize/fuzz/%.o build/sanitize/fuzz/replay.o build/sanitize/weir.a
	@$(LINK_sanitize) $^ $(LIBS) -o $@

build/fuzz/fuzz-%: build/fuzz/fuzz/%.o build/fuzz/weir.a
	@$(CLANG) $(SANITIZE) -fsanitize=fuzzer $^ $(LIBS) -o $@

include cmd/package/package.mk

# `make unit ONLY=json` runs the tests whose file or name contains "json".
unit: build/sanitize/unit
	@$< $(ONLY)

build/sanitize/sql-cases: $(patsubst %.c,build/sanitize/%.o,test/sql/run.c $(call find,base,*.c))
	@$(LINK_sanitize) $^ $(LIBS) -o $@

sql: build/sanitize/sql-cases build/sanitize/weir
	@mkdir -p build/sql-inputs
	@$^ build/sql-inputs $(sort $(wildcard test/sql/*$(ONLY)*.test))

# Generated queries beside DuckDB. The files of a seed that fails stay in build/differential.
differential: build/weir
	@PYTHONPATH=test WEIR_PROGRAM=$${WEIR_PROGRAM:-$<} $$(test/python-tools)/python -m differential $(SEEDS)

# SIGKILLs among broker faults, on a cluster of three.
chaos: build/weir
	@PYTHONPATH=test WEIR_PROGRAM=$< $$(test/python-tools)/python test/kafka/chaos.py $(KILLS)

# Each allocation and file operation fails in turn. `make faults ONLY=avro` picks jobs by name,
# and REPEATS=1 fails a file operation at every one of its turns.
faults: build/sanitize/weir-with-faults build/weir
	@PYTHONPATH=test:test/kafka $$(test/python-tools)/python test/faults/trials.py $(ONLY) \
	    $(if $(REPEATS),--repeats)

# The limits whose edges take gigabytes, a million files or a thousand topics.
limits: build/weir build/sanitize/kafka-writer
	@$$(test/python-tools)/pytest test/cli/check_large_limits.py test/kafka/check_large_topics.py \
	    -k "$(ONLY)"

# The suites that run the program, under TSan. `make races ONLY=server` picks tests by name.
races: build/threads/weir build/weir $(addprefix build/sanitize/,kafka-probe kafka-writer)
	@WEIR_PROGRAM=$< $$(test/python-tools)/pytest test/cli test/differential test/kafka -k "$(ONLY)"

# Mixed queries among broker restarts. Memory, handles and disk must stay flat.
soak: build/weir
	@PYTHONPATH=test:test/kafka $$(test/python-tools)/python test/soak/soak.py $< $(MINUTES)

# Three nodes that join, leave, die and pause, beside one process.
cluster: build/weir
	@PYTHONPATH=test WEIR_PROGRAM=$< $$(test/python-tools)/python test/kafka/shared_nodes.py $(FAULTS)

# A real Debezium on PostgreSQL and MariaDB. `make debezium ONLY=mariadb` runs one.
debezium: build/weir
	@PYTHONPATH=test:test/kafka $$(test/python-tools)/python test/debezium/check.py $< $(ONLY)

# `make bench ONLY=state` runs one. Their data stays in build/bench for the next time.
bench: build/weir
	@mkdir -p build/bench
	@tools=$$(test/python-tools) && for each in $(wildcard test/bench/*$(ONLY)*.py); do \
	    PYTHONPATH=test:test/kafka $$tools/python $$each $< build/bench || exit 1; done

# Instructions a row under callgrind, held to test/instructions.json. RECORD=1 rewrites that.
instructions: build/weir
	@PYTHONPATH=test:test/kafka $$(test/python-tools)/python test/instructions.py $< build/bench \
	    $(if $(RECORD),--record)

# The decoders beside others' libraries, which nothing else needs. simdjson picks its On-Demand
# kernel when it is compiled, and avro-c has headers and symbols with the names of ours.
PARTS := $(wildcard test/bench/parts/*.c)
PARTS_FILES := $(PARTS) $(wildcard test/bench/parts/*.h test/bench/parts/*.cpp)
build/parts/payment.pb-c.c: test/bench/parts/payment.proto
	@mkdir -p $(@D) && protoc-c -I$(<D) --c_out=$(@D) $<
build/parts/simdjson.o: test/bench/parts/simdjson.cpp $(wildcard test/bench/parts/*.h)
	@mkdir -p $(@D) && $(CXX) -std=c++17 -I. -O3 -march=native -DNDEBUG -Wall -Wextra -c $< -o $@
build/parts/parts: $(PARTS) build/parts/payment.pb-c.c build/parts/simdjson.o build/release/weir.a
	@$(CC) $(CFLAGS) $(subst -I.,-iquote .,$(LANGUAGE)) $(WARNINGS) -Ibuild/parts $^ -o $@ \
	    -Wl,--exclude-libs,ALL $(LDFLAGS) $(LIBS) \
	    -lsimdjson -lstdc++ -llz4 -lsnappy -lzstd -lz -lavro -lprotobuf-c

# New inputs and findings collect in FUZZ_HOME. Whoever mends a finding copies it to fuzz/corpus.
fuzz: $(patsubst %,build/fuzz/fuzz-%,$(or $(ONLY),$(FUZZ_NAMES)))
	@python3 -B fuzz/campaign.py --home $(FUZZ_HOME) --seconds $(FUZZ_SECONDS) --jobs $(FUZZ_JOBS) $^

# The whole program gives the lines, so that a file which no target links still counts.
fuzz-coverage: build/coverage/weir $(FUZZ_NAMES:%=build/coverage/replay-%)
	@python3 -B fuzz/coverage.py --home $(FUZZ_HOME) $< $(ONLY)
build/coverage/weir: build/coverage/cmd/main.o build/coverage/weir.a
	@$(CLANG) $(COVERAGE) $^ $(LIBS) -o $@
build/coverage/replay-%: build/coverage/fuzz/%.o build/coverage/fuzz/replay.o build/coverage/weir.a
	@$(CLANG) $(COVERAGE) $^ $(LIBS) -o $@

C_FILES := $(sort $(SOURCES) $(TEST_SOURCES) $(HEADERS) $(PARTS_FILES))
lint: $(patsubst %,build/lint/%.sound,$(sort $(SOURCES) $(TEST_SOURCES)))
	@clang-format --dry-run --Werror $(C_FILES)
	@tools=$$(test/python-tools) && $$tools/ruff check -q test fuzz && \
	    $$tools/ruff format -q --check test fuzz

# `make build/lint/json/scan.c.ok` checks that file alone.
build/lint/%.h.ok: %.h
	@clang-format --dry-run --Werror $<
build/lint/%.c.ok: %.c build/lint/%.c.sound
	@clang-format --dry-run --Werror $<

build/lint/%.c.sound: %.c .clang-tidy
	@mkdir -p $(@D)
	@echo "lint $<"
	@gcc $(LANGUAGE) $(WARNINGS) -Werror -fsyntax-only -MMD -MP -MT $@ -MF $@.d $<
	@clang-tidy --quiet $< -- $(LANGUAGE) $(WARNINGS) -fno-caret-diagnostics \
	    -Xclang -analyzer-config -Xclang max-nodes=20000
	@touch $@
-include $(patsubst %,build/lint/%.sound.d,$(SOURCES) $(TEST_SOURCES))

format:
	@clang-format -i $(C_FILES)
	@$$(test/python-tools)/ruff format -q test fuzz

clean:
	rm -rf build
