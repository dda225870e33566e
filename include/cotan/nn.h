// Neural networks: layers, losses, optimisers and checkpoints, with all of <cotan/cotan.h>. See docs/nn.md.
#pragma once

#include <cotan/cotan.h>
#include <cotan/jit_in_place.h>
#include <cotan/nn/activations.h>
#include <cotan/nn/attention.h>
#include <cotan/nn/convolution.h>
#include <cotan/nn/initializers.h>
#include <cotan/nn/layers.h>
#include <cotan/nn/losses.h>
#include <cotan/nn/normalization.h>
#include <cotan/nn/optimizers.h>
#include <cotan/nn/recurrent.h>
#include <cotan/nn/scope.h>
#include <cotan/nn/training.h>
