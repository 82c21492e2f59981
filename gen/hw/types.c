#include "hw/types.h"

const Type kTypes[TYPE_COUNT] = {
    [TYPE_F64] = {"f64", 8, 11, 52, TYPE_F64, "double"},
    [TYPE_F32] = {"f32", 4, 8, 23, TYPE_F32, "float"},
    [TYPE_F16] = {"f16", 2, 5, 10, TYPE_F32, "unsigned short"},
    [TYPE_BF16] = {"bf16", 2, 8, 7, TYPE_F32, "unsigned short"},
};
