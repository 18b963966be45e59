/* The part of QEMU's plugin interface that linefill uses. Debian 12 ships no header for it. These
 * functions are the same from QEMU 7 to QEMU 10. */
#ifndef LINEFILL_QEMU_API_H
#define LINEFILL_QEMU_API_H

#include <stddef.h>
#include <stdint.h>

#define QEMU_EXPORT __attribute__((visibility("default")))

enum { QEMU_NO_REGISTERS = 0, QEMU_LOADS_AND_STORES = 3 };

struct qemu_block;
struct qemu_instruction;

/* QEMU's goes on. */
struct qemu_info {
    const char *target;
};

typedef void qemu_on_cpu(uint64_t plugin, unsigned cpu);
typedef void qemu_on_exit(uint64_t plugin, void *context);
typedef void qemu_on_translation(uint64_t plugin, struct qemu_block *block);
typedef void qemu_on_instruction(unsigned cpu, void *context);
typedef void qemu_on_access(unsigned cpu, uint32_t kind, uint64_t address, void *context);
typedef void qemu_on_syscall(uint64_t plugin, unsigned cpu, int64_t number, uint64_t, uint64_t,
                             uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t);
typedef void qemu_on_result(uint64_t plugin, unsigned cpu, int64_t number, int64_t result);

void qemu_plugin_register_atexit_cb(uint64_t plugin, qemu_on_exit *call, void *context);
void qemu_plugin_register_vcpu_init_cb(uint64_t plugin, qemu_on_cpu *call);
void qemu_plugin_register_vcpu_exit_cb(uint64_t plugin, qemu_on_cpu *call);
void qemu_plugin_register_vcpu_syscall_cb(uint64_t plugin, qemu_on_syscall *call);
void qemu_plugin_register_vcpu_syscall_ret_cb(uint64_t plugin, qemu_on_result *call);
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t plugin, qemu_on_translation *call);
void qemu_plugin_register_vcpu_insn_exec_cb(struct qemu_instruction *instruction,
                                            qemu_on_instruction *call, int registers,
                                            void *context);
void qemu_plugin_register_vcpu_mem_cb(struct qemu_instruction *instruction, qemu_on_access *call,
                                      int registers, int kinds, void *context);

size_t qemu_plugin_tb_n_insns(const struct qemu_block *block);
struct qemu_instruction *qemu_plugin_tb_get_insn(const struct qemu_block *block, size_t index);
size_t qemu_plugin_insn_size(const struct qemu_instruction *instruction);
uint64_t qemu_plugin_insn_vaddr(const struct qemu_instruction *instruction);
void *qemu_plugin_insn_haddr(const struct qemu_instruction *instruction);

/* New in version 2 of the interface, which QEMU 9 demands and QEMU 8 refuses. */
int qemu_plugin_num_vcpus(void) __attribute__((weak));

/* What QEMU looks for in a plugin. */
QEMU_EXPORT extern int qemu_plugin_version;
QEMU_EXPORT int qemu_plugin_install(uint64_t plugin, const struct qemu_info *info, int argc,
                                    char **argv);

#endif
