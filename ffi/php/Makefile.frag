# Cargo knows whether the engine is up to date, so it always runs.
$(LANEPOOL_ENGINE): lanepool-run-cargo
	cd "$(LANEPOOL_ROOT)" && "$(CARGO)" build --release -p lanepool-ffi --target-dir target

.PHONY: lanepool-run-cargo
lanepool-run-cargo:

# Cancels PHP's rule, which downloads a parser whenever a checkout leaves a stub the newer file.
%_arginfo.h: %.stub.php
