#include "cost.h"

static Bool gives_vector(IROp op)
{
    IRType result, operands[4];
    typeOfPrimop(op, &result, operands, operands + 1, operands + 2, operands + 3);
    return result == Ity_V128 || result == Ity_V256;
}

/* clang-format off */
enum op_kind cost_of(IROp op)
{
    switch (op) {
    case Iop_8Uto16 ... Iop_1Sto64:
    case Iop_V128to64 ... Iop_SetV128lo32:
    case Iop_V256to64_0 ... Iop_V128HLtoV256:
    case Iop_ReinterpF64asI64: case Iop_ReinterpI64asF64:
    case Iop_ReinterpF32asI32: case Iop_ReinterpI32asF32:
        return OP_JOIN;
    case Iop_Mul8 ... Iop_Mul64:
    case Iop_MullS8 ... Iop_MullU64:
    case Iop_Mul16x8: case Iop_Mul32x4: case Iop_Mul16x16: case Iop_Mul32x8:
    case Iop_MulHi16Sx8: case Iop_MulHi16Ux8: case Iop_MulHi16Sx16: case Iop_MulHi16Ux16:
        return OP_MULTIPLY;
    case Iop_DivU32: case Iop_DivS32: case Iop_DivU64: case Iop_DivS64:
    case Iop_DivModU64to32 ... Iop_DivModU32to32:
        return OP_DIVIDE;
    case Iop_AddF64: case Iop_SubF64: case Iop_AddF32: case Iop_SubF32: case Iop_CmpF64:
    case Iop_F64toI16S ... Iop_F64toF32:
    case Iop_Add64F0x2: case Iop_Sub64F0x2: case Iop_Add32F0x4: case Iop_Sub32F0x4:
    case Iop_Add64Fx2: case Iop_Sub64Fx2: case Iop_Add32Fx4: case Iop_Sub32Fx4:
    case Iop_Add64Fx4: case Iop_Sub64Fx4: case Iop_Add32Fx8: case Iop_Sub32Fx8:
        return OP_FP_ADD;
    case Iop_MulF64: case Iop_MulF32: case Iop_Mul64F0x2: case Iop_Mul32F0x4:
    case Iop_Mul64Fx2: case Iop_Mul32Fx4: case Iop_Mul64Fx4: case Iop_Mul32Fx8:
    case Iop_MAddF64: case Iop_MSubF64: case Iop_MAddF32: case Iop_MSubF32:
        return OP_FP_MULTIPLY;
    case Iop_DivF64: case Iop_DivF32: case Iop_Div64F0x2: case Iop_Div32F0x4:
    case Iop_Div64Fx2: case Iop_Div32Fx4: case Iop_Div64Fx4: case Iop_Div32Fx8:
    case Iop_SqrtF64: case Iop_SqrtF32: case Iop_Sqrt64F0x2: case Iop_Sqrt32F0x4:
    case Iop_Sqrt64Fx2: case Iop_Sqrt32Fx4: case Iop_Sqrt64Fx4: case Iop_Sqrt32Fx8:
        return OP_FP_DIVIDE;
    default:
        return gives_vector(op) ? OP_VECTOR_SIMPLE : OP_SIMPLE;
    }
}
/* clang-format on */
