#include "stream/writer.h"

void stream_use_buffer(struct stream_writer *writer, uint64_t *buffer, size_t words)
{
    writer->start = writer->cursor = buffer;
    writer->limit = buffer + words - (1 + STREAM_MAX_PAYLOAD);
}

void stream_put_text(struct stream_writer *writer, enum stream_type type, uint32_t argument,
                     const uint64_t *words, unsigned count, const char *text)
{
    size_t length = 0;
    while (text[length] && length < (STREAM_MAX_PAYLOAD - count) * sizeof *words - 1)
        length++;
    unsigned total = count + stream_words_for(length + 1);
    uint64_t *payload = stream_put(writer, type, argument, total);
    payload[total - 1] = 0;
    __builtin_memcpy(payload, words, count * sizeof *words);
    __builtin_memcpy(payload + count, text, length);
}

void stream_put_range(struct stream_writer *writer, enum stream_type type, uint32_t argument,
                      uint64_t start, uint64_t bytes)
{
    uint64_t *payload = stream_put(writer, type, argument, 2);
    payload[0] = start;
    payload[1] = bytes;
}

uint32_t stream_put_block(struct stream_writer *writer, const struct block_builder *builder,
                          enum block_ending ending)
{
    if (writer->cursor > writer->limit)
        writer->drain(writer);
    writer->cursor += block_encode(builder, writer->block_count, ending, writer->cursor);
    return writer->block_count++;
}
