PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
DEV_READY := .venv/.dev-ready

.PHONY: demo test test-deep test-hosts lint reference pins bench fuzz

demo: $(READY)
	@$(BIN)/scp-continuity demo

test: $(DEV_READY)
	$(BIN)/pytest -n auto -q $(ARGS)

# The crash, fleet, branch and pull request tests at the sizes that the manual gives.
test-deep: $(DEV_READY)
	SCP_TEST_KILLS=200 SCP_TEST_HISTORIES=50 SCP_FULL_SIZE=1 SCP_SLOW=1 $(BIN)/pytest -n auto -q $(ARGS)

test-hosts: $(DEV_READY)
	npm install --prefix .clients --ignore-scripts \
		@anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 @google/gemini-cli@0.72.0 \
		@github/copilot@1.0.102 opencode-ai@1.19.5 husky@9.1.7 lefthook@2.3.3
	SCP_CLIENTS=.clients $(BIN)/pytest tests/integrations/test_real_*.py tests/capture/test_real_transcripts.py \
		tests/test_readme.py tests/audit/test_git_hook.py $(ARGS)

lint: $(DEV_READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

reference: $(READY)
	$(BIN)/python -m tools.reference
	for name in state proposal decision journal-entry pending settings policy; do \
		$(BIN)/scp-continuity schema $$name > schemas/$$name.schema.json; done

# Peers that do not install are left out of the table.
bench: $(READY)
	-npm install --prefix .bench --ignore-scripts backlog.md @fission-ai/openspec @modelcontextprotocol/server-memory
	$(BIN)/python benchmarks/speed.py $(ARGS)
	$(BIN)/python benchmarks/hook_speed.py
	$(BIN)/python benchmarks/import_speed.py
	$(BIN)/python benchmarks/check_speed.py
	$(BIN)/python benchmarks/history_speed.py --keep .bench
	$(BIN)/python benchmarks/audit_scale.py --keep .bench

FUZZ_SECONDS ?= 180
fuzz: $(READY)
	$(BIN)/uv pip install -q --python $(BIN)/python atheris
	for reader in replies packs decision_records resume_packs savepoints pause_files journals; do \
		$(BIN)/python benchmarks/fuzz.py $$reader $(FUZZ_SECONDS) || exit 1; done

# The pins hold versions only, so they work with any package index.
pins: $(BIN)/uv
	$(BIN)/uv pip compile -q pyproject.toml --all-extras --group dev --universal --python-version 3.11 \
		--no-header --no-annotate -o constraints.txt

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q --disable-pip-version-check uv

$(READY): pyproject.toml constraints.txt | $(BIN)/uv
	$(BIN)/uv pip install -q --python $(BIN)/python --compile-bytecode -c constraints.txt -e .
	@touch $@

$(DEV_READY): pyproject.toml constraints.txt | $(BIN)/uv
	$(BIN)/uv pip install -q --python $(BIN)/python --compile-bytecode -c constraints.txt -e '.[all]' --group dev
	@touch $@ $(READY)
