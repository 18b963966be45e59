/* What differs between the CPUs that the tool is built for: where their registers are. */
#ifndef LINEFILL_VALGRIND_GUEST_H
#define LINEFILL_VALGRIND_GUEST_H

#include "pub_tool_basics.h"

#include "pub_tool_guest.h"
#include "pub_tool_tooliface.h"

#define GUEST(name) ((Int) __builtin_offsetof(VexGuestArchState, guest_##name))

#if defined(VGA_amd64)
#define GUEST_DISASSEMBLER(prefix) prefix##disInstr_AMD64
#define GUEST_ARGUMENTS GUEST(RDI), GUEST(RSI), GUEST(RDX)
enum {
    GUEST_SP = GUEST(RSP),
    GUEST_IP = GUEST(RIP),
    GUEST_RESULT = GUEST(RAX),
    GUEST_VECTORS = GUEST(YMM0),
    GUEST_VECTOR_BYTES = 32,
    GUEST_VECTOR_COUNT = 16,
    GUEST_RETURN_POPS = 8, /* bytes that a return takes off the stack */
};
#elif defined(VGA_x86)
#define GUEST_DISASSEMBLER(prefix) prefix##disInstr_X86
enum {
    GUEST_SP = GUEST(ESP),
    GUEST_IP = GUEST(EIP),
    GUEST_RESULT = GUEST(EAX),
    GUEST_VECTORS = GUEST(XMM0),
    GUEST_VECTOR_BYTES = 16,
    GUEST_VECTOR_COUNT = 8,
    GUEST_RETURN_POPS = 4,
};
#elif defined(VGA_arm64)
#define GUEST_DISASSEMBLER(prefix) prefix##disInstr_ARM64
#define GUEST_ARGUMENTS GUEST(X0), GUEST(X1), GUEST(X2)
enum {
    GUEST_SP = GUEST(XSP),
    GUEST_IP = GUEST(PC),
    GUEST_RESULT = GUEST(X0),
    GUEST_VECTORS = GUEST(Q0),
    GUEST_VECTOR_BYTES = 16,
    GUEST_VECTOR_COUNT = 32,
    GUEST_RETURN_POPS = 0,
};
#elif defined(VGA_arm)
#define GUEST_DISASSEMBLER(prefix) prefix##disInstr_ARM
#define GUEST_ARGUMENTS GUEST(R0), GUEST(R1), GUEST(R2)
enum {
    GUEST_SP = GUEST(R13),
    GUEST_IP = GUEST(R15T),
    GUEST_RESULT = GUEST(R0),
    GUEST_VECTORS = GUEST(D0),
    GUEST_VECTOR_BYTES = 8,
    GUEST_VECTOR_COUNT = 32,
    GUEST_RETURN_POPS = 0,
};
#else
#error "linefill's Valgrind tool supports x86, x86-64, Arm and AArch64"
#endif

#if VG_WORDSIZE == 8
#define WORD_TYPE Ity_I64
#define WORD_OP(name) Iop_##name##64
#else
#define WORD_TYPE Ity_I32
#define WORD_OP(name) Iop_##name##32
#endif

#endif
