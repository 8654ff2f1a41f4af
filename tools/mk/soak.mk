# Seeded chaos: see tests/soak/src/main.rs, and for databases tests/processes/support/Soak.php.

.PHONY: soak test-soak soak-pools soak-databases

SOAK_SECONDS = $(or $(DURATION),$(if $(filter test-soak,$(MAKECMDGOALS)),15,1200))

# Both parts run at once.
soak: ext
	$(MAKE) -f tools/mk/build.mk -j 2 -o ext soak-pools soak-databases

# test-processes has a short run of the other part.
test-soak: soak-pools

# The test profile keeps the engine's assertions.
soak-pools: ext
	cargo build --profile test -p lanepool-soak
	target/debug/lanepool-soak $(SOAK_SECONDS) $(or $(SEED),random) \
	    "$$($(PHP_CONFIG) --php-binary)" -d extension=$(abspath $(PHP_OUT))/lanepool.so \
	    tests/soak/php/worker.php

soak-databases: ext target/processes/member
	SOAK_SECONDS=$(SOAK_SECONDS) PHP_CONFIG="$(PHP_CONFIG)" PHP_OUT="$(PHP_OUT)" \
	    tests/processes/run soak:
