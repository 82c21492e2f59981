// A made-up checkpoint on a device: the stored tensors of a B that has a format.
#ifndef VERIFY_CHECKPOINT_H
#define VERIFY_CHECKPOINT_H

#include "verify/device.h"

// Allocates and fills those of the operation's tensor `index`, with a layer for each batch that the
// problem has of it. Close the result even if this fails.
bool checkpoint_open(CheckWeights *weights, Device *device, const Operation *operation, int index,
                     const Problem *problem, bool integers);
void checkpoint_close(CheckWeights *weights, Device *device);

// Enqueues the packing of every layer into the problem's tensor `index`.
bool checkpoint_pack(const CheckWeights *weights, Device *device, const Operation *operation,
                     int index, const Problem *problem);

#endif
