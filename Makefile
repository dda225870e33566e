# The everyday commands. Each first installs the Debian 12 packages that are missing, and says so.
BUILD := build/release
VENV := build/venv

.PHONY: build python wheel demo test lint packages clean

build: $(BUILD)/build.ninja
	cmake --build --preset release

# The Python package, which then imports from $(BUILD)/python.
python: with-python
	cmake --build --preset release --target python-package

# A wheel that holds LLVM and every other library that it needs, in build/wheel.
wheel: $(VENV)/installed
	rm -rf $(BUILD)/wheel build/wheel
	$(VENV)/bin/pip wheel --no-deps --wheel-dir $(BUILD)/wheel --config-settings build-dir=build/for-wheel .
	PATH="$(abspath $(VENV))/bin:$$PATH" auditwheel repair --wheel-dir build/wheel $(BUILD)/wheel/*.whl

# DATA, if given, is a CSV or an ADBench gmm file. It goes through the environment, where any file name is safe.
demo: export DATA_FILE := $(value DATA)
demo: $(BUILD)/build.ninja
	cmake --build --preset release --target cotan-demo
	@$(BUILD)/bin/cotan-demo --plot build/mixture.svg $${DATA_FILE:+-- "$$DATA_FILE"}

test: with-python test-packages
	cmake --build --preset release
	ctest --preset release --parallel $$(nproc)
	$(VENV)/bin/python -m pytest --numprocesses $$(nproc) --dist worksteal

# Installs from a wheel and from a git URL, by pip and by FetchContent. Each compiles the library again.
.PHONY: test-install
test-install: wheel
	cmake --build --preset release
	COTAN_TEST_INSTALL=1 $(VENV)/bin/python -m pytest -k 'fetches or pip_installs'

# The tests of the array API standard. SUITE is a checkout of data-apis/array-api-tests, with its submodule.
.PHONY: test-array-api
test-array-api: python
	$(VENV)/bin/pip install --quiet -r "$(SUITE)/requirements.txt"
	cd "$(SUITE)" && PYTHONPATH="$(abspath $(BUILD))/python" ARRAY_API_TESTS_MODULE=cotan "$(abspath $(VENV))/bin/python" -m \
	  pytest -q array_api_tests --disable-deadline --disable-data-dependent-shapes --max-examples $(or $(EXAMPLES),100) \
	  --skips-file "$(CURDIR)/tests/python/array_api_exclusions.txt"

# Holds each backend to the interpreter on COUNT random programs from SEED on, and shrinks those that fail. ON=opencl keeps to one.
.PHONY: hunt
hunt: $(BUILD)/build.ninja
	cmake --build --preset release --target hunt
	$(BUILD)/tests/hunt $(or $(SEED),1000000) $(or $(COUNT),20000) $(ON)

# The C++ tests under AddressSanitizer and UndefinedBehaviorSanitizer, or under ThreadSanitizer.
.PHONY: test-sanitize test-threads
test-sanitize test-threads: test-packages
	cmake --preset $(@:test-%=%)
	cmake --build --preset $(@:test-%=%)
	ctest --preset $(@:test-%=%) --parallel $$(nproc)

# Each of our parsers under libFuzzer, for SECONDS. An input that fails is left in build/sanitize.
.PHONY: fuzz
fuzz: test-packages
	cmake --preset sanitize
	cmake --build --preset sanitize --target fuzzer
	cd build/sanitize && for reader in $(or $(READERS),stablehlo npy safetensors einsum adbench csv); do \
	  bin/fuzzer corpus/$$reader -max_total_time=$(or $(SECONDS),600) -timeout=30 || exit; done

# Compares cotan::nn with PyTorch. TORCH_PYTHON is a Python that has torch, transformers, ml_dtypes and pytest.
.PHONY: test-torch
test-torch: TORCH_PYTHON ?= python3
test-torch: $(BUILD)/build.ninja
	cmake --build --preset release --target nn_cases example-generate
	$(TORCH_PYTHON) -m pytest tests/python/test_nn.py tests/python/test_published_models.py

# Tests and times every GPU backend that is ready here.
.PHONY: gpu-check
gpu-check: $(BUILD)/build.ninja
	cmake --build --preset release --target test_gpu test_backend cotan-bench
	COTAN_TEST_SAMPLES=$(or $(SAMPLES),100) $(BUILD)/tests/test_gpu --gtest_brief=1 --gtest_filter='*OnDevice*'
	$(BUILD)/tests/test_backend --gtest_brief=1 --gtest_filter='Coverage.*'
	$(BUILD)/bin/cotan-bench --seconds 0.5 gpu $(if $(SIDE),--side $(SIDE))

lint: python lint-packages
	$(VENV)/bin/python scripts/lint.py $(BUILD)

packages:
	@scripts/install_packages.sh build

clean:
	rm -rf build

$(BUILD)/build.ninja: CMakePresets.json | packages
	cmake --preset release

.PHONY: with-python lint-packages test-packages
with-python: $(VENV)/installed
	cmake --preset release --log-level=WARNING -DCOTAN_PYTHON=ON -DPython_EXECUTABLE="$(abspath $(VENV))/bin/python"

lint-packages test-packages: packages
	@scripts/install_packages.sh $(@:-packages=)

$(VENV)/installed: scripts/requirements.txt | test-packages
	@echo "Installing the Python tools of scripts/requirements.txt in $(VENV)"
	python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet -r scripts/requirements.txt
	touch $@
