# Seeded chaos: see tests/soak/src/main.rs.

.PHONY: soak test-soak

# The test profile keeps the engine's assertions.
soak test-soak: ext
	cargo build --profile test -p lanepool-soak
	target/debug/lanepool-soak $(or $(DURATION),$(if $(filter soak,$@),1200,15)) $(or $(SEED),random) \
	    "$$($(PHP_CONFIG) --php-binary)" -d extension=$(abspath $(PHP_OUT))/lanepool.so \
	    tests/soak/php/worker.php
