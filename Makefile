# The everyday commands. Each first installs the Debian 12 packages that are missing, and says so.
BUILD := build/release
VENV := build/venv

.PHONY: build demo test lint packages clean

build: $(BUILD)/build.ninja
	cmake --build --preset release

# DATA, if given, is a CSV or an ADBench gmm file. It goes through the environment, where any file name is safe.
demo: export DATA_FILE := $(value DATA)
demo: $(BUILD)/build.ninja
	cmake --build --preset release --target cotan-demo
	@$(BUILD)/bin/cotan-demo --plot build/mixture.svg $${DATA_FILE:+-- "$$DATA_FILE"}

test: build $(VENV)/installed test-packages
	ctest --preset release
	$(VENV)/bin/python -m pytest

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
	$(BUILD)/bin/cotan-bench --seconds 0.5 gpu $(if $(SIDE),--side $(SIDE))
	COTAN_TEST_SAMPLES=$(or $(SAMPLES),100) $(BUILD)/tests/test_gpu --gtest_brief=1 --gtest_filter='*OnDevice*'
	$(BUILD)/tests/test_backend --gtest_brief=1 --gtest_filter='Coverage.*'

lint: $(BUILD)/build.ninja $(VENV)/installed lint-packages
	cmake --preset release --log-level=WARNING
	$(VENV)/bin/python scripts/lint.py $(BUILD)

packages:
	@scripts/install_packages.sh build

clean:
	rm -rf build

$(BUILD)/build.ninja: CMakePresets.json | packages
	cmake --preset release

.PHONY: lint-packages test-packages
lint-packages test-packages: packages
	@scripts/install_packages.sh $(@:-packages=)

$(VENV)/installed: scripts/requirements.txt | test-packages
	@echo "Installing the Python tools of scripts/requirements.txt in $(VENV)"
	python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet -r scripts/requirements.txt
	touch $@
