/* QEMU maps the program's files into its own address space, so the kernel's list has them all: the
 * program and its loader too, which no system call of the program's maps. */
#include "mappings.h"

#include "capture/producer/producer.h"
#include "guest.h"

#include <glib.h>
#include <inttypes.h>
#include <stdio.h>

static GSList *reported; /* of struct stream_range */

/* A line is "START-END PERMISSIONS OFFSET DEVICE INODE PATH". */
static bool report_if_inside(char *line, uint64_t address)
{
    uint64_t start, end, offset, place = guest.base + address;
    int path = 0;
    if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %*s %" SCNx64 " %*s %*s %n", &start, &end, &offset,
               &path) != 3 ||
        place < start || place >= end)
        return false;
    struct stream_range range = {start - guest.base, end - start};
    reported = g_slist_prepend(reported, g_memdup2(&range, sizeof range));
    if (line[path] == '/')
        producer_map(range.start, range.bytes, MAPPED_CODE, offset, line + path);
    return true;
}

void mappings_report_code(uint64_t address)
{
    for (const GSList *item = reported; item; item = item->next) {
        const struct stream_range *range = item->data;
        if (address - range->start < range->bytes)
            return;
    }
    g_autofree char *text = NULL;
    if (!g_file_get_contents("/proc/self/maps", &text, NULL, NULL))
        return;
    char *rest = text;
    while (rest && !report_if_inside(strsep(&rest, "\n"), address))
        continue;
}

void mappings_forget(uint64_t start, uint64_t bytes)
{
    for (GSList *item = reported, *next; item; item = next) {
        struct stream_range *range = item->data;
        next = item->next;
        if (range->start < start + bytes && start < range->start + range->bytes) {
            g_free(range);
            reported = g_slist_delete_link(reported, item);
        }
    }
}
