/* The command line that runs an Arm program under qemu-user, with the plugin in qemu/. */
#ifndef LINEFILL_CAPTURE_EMULATOR_QEMU_H
#define LINEFILL_CAPTURE_EMULATOR_QEMU_H

#include "capture/emulator.h"

/* As emulator_for. */
bool emulator_for_qemu(struct emulator *emulator, const struct capture_options *options, int socket,
                       bool *unrunnable, GError **error);

#endif
