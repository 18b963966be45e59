#include "capture/trace/input.h"

#include <archive.h>
#include <archive_entry.h>
#include <string.h>

static bool unreadable(const struct input *input, GError **error)
{
    const char *why = archive_error_string(input->archive);
    bool is_packed = archive_filter_count(input->archive) != 1 ||
                     archive_format(input->archive) != ARCHIVE_FORMAT_RAW;
    return failure(error, "%s: cannot be read to its end (%s)%s", input->name,
                   why ? why : "no reason given",
                   is_packed ? "; the archive is cut off or damaged" : "");
}

/* Moves to the next file in the archive, if there is one. */
static bool find_file(const struct input *input, bool *found, GError **error)
{
    struct archive_entry *entry;
    int status;
    do {
        status = archive_read_next_header(input->archive, &entry);
        *found = status == ARCHIVE_OK || status == ARCHIVE_WARN;
    } while (*found && archive_entry_filetype(entry) != AE_IFREG);
    return *found || status == ARCHIVE_EOF || unreadable(input, error);
}

/* Not every filter that libarchive has: for some of them it would start another program. */
static struct archive *new_archive(void)
{
    struct archive *archive = archive_read_new();
    archive_read_support_filter_bzip2(archive);
    archive_read_support_filter_compress(archive);
    archive_read_support_filter_gzip(archive);
    archive_read_support_filter_lz4(archive);
    archive_read_support_filter_xz(archive);
    archive_read_support_filter_zstd(archive);
    archive_read_support_format_empty(archive);
    archive_read_support_format_raw(archive);
    archive_read_support_format_tar(archive);
    archive_read_support_format_zip_streamable(archive);
    return archive;
}

bool input_open(struct input *input, int fd, const char *name, GError **error)
{
    *input = (struct input){name, new_archive(), g_malloc0(INPUT_BUFFER + INPUT_SPARE), 0, false};
    if (archive_read_open_fd(input->archive, fd, INPUT_BUFFER) != ARCHIVE_OK)
        return unreadable(input, error);
    bool found;
    if (!find_file(input, &found, error))
        return false;
    input->has_ended = !found;
    return input_advance(input, 0, error);
}

void input_close(struct input *input)
{
    archive_read_free(input->archive);
    g_free(input->bytes);
}

static bool finish(struct input *input, GError **error)
{
    bool found;
    input->has_ended = true;
    return find_file(input, &found, error) &&
           (!found || failure(error, "%s holds more than one file; unpack the trace that you want",
                              input->name));
}

bool input_advance(struct input *input, size_t used, GError **error)
{
    input->length -= used;
    memmove(input->bytes, input->bytes + used, input->length);
    while (!input->has_ended && input->length < INPUT_BUFFER) {
        la_ssize_t got = archive_read_data(input->archive, input->bytes + input->length,
                                           INPUT_BUFFER - input->length);
        if (got <= 0)
            return got == 0 ? finish(input, error) : unreadable(input, error);
        input->length += got;
    }
    return true;
}
