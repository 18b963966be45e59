/* The emulated program, as far as every part of the plugin needs to know it. */
#ifndef LINEFILL_QEMU_GUEST_H
#define LINEFILL_QEMU_GUEST_H

#include <stdbool.h>
#include <stdint.h>

struct guest {
    bool is_64_bit;
    uintptr_t base; /* where its address 0 is in QEMU; known once anything is translated */
};

extern struct guest guest;

static inline const void *guest_memory(uint64_t address)
{
    return (const void *)(guest.base + (uintptr_t)address);
}

#endif
