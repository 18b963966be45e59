/* Describes each block that QEMU translates to the model, and asks to be told when it runs. */
#ifndef LINEFILL_QEMU_TRANSLATE_H
#define LINEFILL_QEMU_TRANSLATE_H

#include <stdbool.h>
#include <stdint.h>

bool translate_start(uint64_t plugin);

#endif
