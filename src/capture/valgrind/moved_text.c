#include "moved_text.h"

#include "capture/producer/producer.h"

#include "pub_tool_aspacemgr.h"
#include "pub_tool_libcbase.h"
#include "pub_tool_libcfile.h"
#include "pub_tool_mallocfree.h"
#include "pub_tool_vki.h"

enum { COMPARED_BYTES = 128 }; /* too many for generated code to match a file's by chance */

struct text {
    struct text *older;
    Addr start, end;
    ULong file_offset, inode;
    HChar path[];
};

static struct text *newest;

/* So that loading a library again and again takes no more memory. */
static void forget_within(Addr start, Addr end)
{
    for (struct text **link = &newest, *text; (text = *link);) {
        if (text->start >= start && text->end <= end) {
            *link = text->older;
            VG_(free)(text);
        } else {
            link = &text->older;
        }
    }
}

void moved_text_remember(Addr start, SizeT bytes)
{
    const NSegment *segment = VG_(am_find_nsegment)(start);
    const HChar *path = VG_(am_get_filename)(segment);
    forget_within(start, start + bytes);
    struct text *text = VG_(malloc)("linefill.text", sizeof *text + VG_(strlen)(path) + 1);
    *text = (struct text){newest, start, start + bytes, segment->offset + (start - segment->start),
                          segment->ino};
    VG_(strcpy)(text->path, path);
    newest = text;
}

static Bool is_copy(const struct text *text, Addr code)
{
    Int file = VG_(fd_open)(text->path, VKI_O_RDONLY | VKI_O_NONBLOCK, 0);
    if (file < 0)
        return False;
    Addr start = VG_ROUNDDN(code, COMPARED_BYTES);
    UChar original[COMPARED_BYTES];
    struct vg_stat status;
    Bool is_there = VG_(fstat)(file, &status) == 0 && status.ino == text->inode &&
                    VG_(lseek)(file, text->file_offset + (start - text->start), VKI_SEEK_SET) >= 0;
    Int bytes = is_there ? VG_(read)(file, original, sizeof original) : 0;
    VG_(close)(file);
    return bytes > 0 && VG_(memcmp)(original, (const void *)start, bytes) == 0;
}

void moved_text_look_at(Addr code)
{
    const NSegment *segment = VG_(am_find_nsegment)(code);
    if (!segment || segment->kind != SkAnonC)
        return;
    const struct text *text = newest;
    while (text && (code < text->start || code >= text->end))
        text = text->older;
    if (!text || !is_copy(text, code))
        return;
    Addr start = VG_MAX(segment->start, text->start), end = VG_MIN(segment->end + 1, text->end);
    stream_put_text(
        &producer_stream, STREAM_MAP, MAPPED_COPY,
        (const uint64_t[]){start, end - start, text->file_offset + (start - text->start)}, 3,
        text->path);
}
