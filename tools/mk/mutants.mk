# Shows that the engine's tests can fail. MUTANTS holds arguments for the runner.

.PHONY: mutants test-mutants

mutants:
	CC="$(CC)" python3 -B tests/mutants/run.py $(MUTANTS)

test-mutants:
	python3 -B tests/mutants/run.py --check
