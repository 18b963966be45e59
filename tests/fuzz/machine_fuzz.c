/* Any bytes are either refused with a message, or a machine that survives being written. */
#include "machine/file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_round_trip(const struct machine_draft *draft, const struct machine *machine)
{
    g_autofree char *plain = machine_format(machine);
    g_autofree char *annotated = draft_format(draft, NULL);
    struct machine again, from_annotated;
    if (!machine_parse(plain, machine->name, &again, NULL) ||
        !machine_parse(annotated, machine->name, &from_annotated, NULL))
        abort();
    g_autofree char *second = machine_format(&again);
    g_autofree char *third = machine_format(&from_annotated);
    if (strcmp(plain, second) != 0 || strcmp(plain, third) != 0)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(machine_draft) draft = draft_parse((const char *)data, size, "fuzz", &error);
    struct machine machine;
    if (draft && draft_finish(draft, &machine, &error))
        check_round_trip(draft, &machine);
    else if (!error)
        abort();
    return 0;
}
