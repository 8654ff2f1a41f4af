# The targets in tests/fuzz, under AddressSanitizer: on random inputs, or guided by libFuzzer.
# The wire's target, in ffi/wire/fuzz, is safe Rust and needs no sanitizer.

FUZZ_OUT := target/fuzz
FUZZ_SOURCES := $(wildcard tests/fuzz/*.c)
FUZZ_SHARED := tests/fuzz/harness.c tests/fuzz/harness.h $(HEADER)
RUST_HOST = $(shell rustc --print host-tuple)
COVERAGE := -Cpasses=sancov-module \
    $(addprefix -Cllvm-args=-sanitizer-coverage-,level=3 inline-8bit-counters pc-table trace-compares)

.PHONY: fuzz fuzz-wire test-fuzz

test-fuzz: $(FUZZ_OUT)/seeded-calls $(FUZZ_OUT)/seeded-file
	$(FUZZ_OUT)/seeded-calls 20000 $(SEED)
	$(FUZZ_OUT)/seeded-file 500 $(SEED)

$(FUZZ_OUT)/seeded-%: tests/fuzz/%.c tests/fuzz/seeded.c $(FUZZ_SHARED) $(STATIC_LIB)
	@mkdir -p $(@D)
	$(CC) $(C_TEST_FLAGS) $(CFLAGS) -fsanitize=address -o $@ $(filter %.c %.a,$^) $(RUST_SYSTEM_LIBS)

# With the engine's assertions. Naming the target keeps the flags away from build scripts.
fuzz: fuzz-wire
	RUSTFLAGS="$(COVERAGE)" cargo build --profile test -p lanepool-ffi --target $(RUST_HOST) \
	    --target-dir $(FUZZ_OUT)
	set -e; for name in calls file; do \
	    mkdir -p $(FUZZ_OUT)/corpus-$$name; \
	    clang $(C_TEST_FLAGS) $(CFLAGS) -fsanitize=fuzzer,address -o $(FUZZ_OUT)/$$name \
	        tests/fuzz/$$name.c tests/fuzz/harness.c \
	        $(FUZZ_OUT)/$(RUST_HOST)/debug/liblanepool.a $(RUST_SYSTEM_LIBS); \
	    $(FUZZ_OUT)/$$name -max_total_time=$(or $(DURATION),120) -max_len=1024 -len_control=0 \
	        -timeout=60 -artifact_prefix=$(FUZZ_OUT)/ $(FUZZ_OUT)/corpus-$$name; \
	done

# `cargo test -p lanepool-wire` runs the same harness on seeded inputs.
fuzz-wire:
	RUSTFLAGS="$(COVERAGE)" cargo build --manifest-path ffi/wire/fuzz/Cargo.toml \
	    --target $(RUST_HOST) --target-dir $(FUZZ_OUT)/wire
	mkdir -p $(FUZZ_OUT)/corpus-wire
	$(FUZZ_OUT)/wire/$(RUST_HOST)/debug/wire -max_total_time=$(or $(DURATION),120) -max_len=2048 \
	    -timeout=60 -artifact_prefix=$(FUZZ_OUT)/ $(FUZZ_OUT)/corpus-wire
