/* Writes a stream into a buffer, and hands it on whenever it fills. Needs no libc. */
#ifndef LINEFILL_STREAM_WRITER_H
#define LINEFILL_STREAM_WRITER_H

#include "stream/block.h"

struct stream_writer {
    uint64_t *cursor;
    uint64_t *limit; /* a longest message still fits at any cursor up to here */
    uint64_t *start;
    uint32_t block_count;
    /* Takes the words from start to cursor, then calls stream_use_buffer. */
    void (*drain)(struct stream_writer *writer);
    void *context;
};

/* `words` is more than STREAM_MAX_PAYLOAD. */
void stream_use_buffer(struct stream_writer *writer, uint64_t *buffer, size_t words);

/* Starts a message, and returns its payload for the caller to fill. */
static inline uint64_t *stream_put(struct stream_writer *writer, enum stream_type type,
                                   uint32_t argument, unsigned words)
{
    if (writer->cursor > writer->limit)
        writer->drain(writer);
    uint64_t *message = writer->cursor;
    writer->cursor += 1 + words;
    message[0] = stream_header(type, argument, words);
    return message + 1;
}

/* A message of `count` words and then `text`, which is cut if it is too long. */
void stream_put_text(struct stream_writer *writer, enum stream_type type, uint32_t argument,
                     const uint64_t *words, unsigned count, const char *text);

void stream_put_range(struct stream_writer *writer, enum stream_type type, uint32_t argument,
                      uint64_t start, uint64_t bytes);

/* Returns the id for the block's runs. */
uint32_t stream_put_block(struct stream_writer *writer, const struct block_builder *builder,
                          enum block_ending ending);

#endif
