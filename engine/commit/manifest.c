#include "engine/commit/manifest.h"

#include "base/checksum.h"
#include "base/pack.h"

#define ENVELOPE_MAGIC BYTES("weirckpt")

void envelope_begin(Buffer *file) {
    buffer_append(file, ENVELOPE_MAGIC);
    buffer_append_uint32(file, CHECKPOINT_VERSION);
}

void envelope_end(Buffer *file) {
    buffer_append_uint32(file, checksum_crc32c(0, buffer_bytes(file)));
}

// Every version keeps this envelope, so damage is not mistaken for a newer one.
EnvelopeStatus envelope_open(Bytes file, Bytes *body, uint32_t *version) {
    Reader reader = {.input = file};
    bool has_magic = bytes_equal(reader_bytes(&reader, ENVELOPE_MAGIC.size), ENVELOPE_MAGIC);
    *version = reader_uint32(&reader);
    size_t rest = reader_remaining(&reader);
    *body = reader_bytes(&reader, rest - MIN(rest, sizeof(uint32_t)));
    uint32_t sum = checksum_crc32c(0, bytes_take(file, reader.offset));
    if (!has_magic || reader_uint32(&reader) != sum || reader.failed || *version == 0) {
        return ENVELOPE_DAMAGED;
    }
    return *version > CHECKPOINT_VERSION ? ENVELOPE_NEWER : ENVELOPE_SOUND;
}

void manifest_pack(const Manifest *manifest, Buffer *file) {
    envelope_begin(file);
    pack_bytes(file, manifest->id);
    pack_bytes(file, manifest->job);
    buffer_append_varint(file, manifest->number);
    pack_signed(file, manifest->written_us);
    buffer_append_varint(file, manifest->marker.number);
    buffer_append_uint64(file, manifest->marker.nonce);
    pack_bytes(file, manifest->marker_topic);
    buffer_append_varint(file, manifest->query_number);
    buffer_append_varint(file, manifest->mark_count);
    for (uint32_t at = 0; at < manifest->mark_count; at++) {
        const SinkMark *mark = &manifest->marks[at];
        pack_bytes(file, mark->name);
        buffer_append_varint(file, mark->size);
        buffer_append(file, (Bytes){mark->proof, sizeof mark->proof});
    }
    pack_bytes(file, manifest->snapshot);
    pack_bytes(file, manifest->runs);
    envelope_end(file);
}

bool manifest_unpack(Bytes body, Manifest *manifest) {
    Reader reader = {.input = body};
    manifest->id = unpack_bytes(&reader);
    manifest->job = unpack_bytes(&reader);
    manifest->number = reader_varint(&reader);
    manifest->written_us = reader_zigzag(&reader);
    manifest->marker.number = reader_varint(&reader);
    manifest->marker.nonce = reader_uint64(&reader);
    manifest->marker_topic = unpack_bytes(&reader);
    manifest->query_number = reader_varint(&reader);
    uint64_t mark_count = reader_varint(&reader);
    if (mark_count > SINKS_MAX || manifest->id.size != CHECKPOINT_ID_SIZE) return false;
    manifest->mark_count = (uint32_t)mark_count;
    for (SinkMark *mark = manifest->marks; mark_count > 0; mark++, mark_count--) {
        mark->name = unpack_bytes(&reader);
        mark->size = reader_varint(&reader);
        Bytes proof = reader_bytes(&reader, sizeof mark->proof);
        memcpy(mark->proof, proof.data, proof.size);
    }
    manifest->snapshot = unpack_bytes(&reader);
    manifest->runs = unpack_bytes(&reader);
    return !reader.failed && reader_remaining(&reader) == 0 && manifest->number > 0;
}

bool manifests_agree(const Manifest *left, const Manifest *right) {
    bool agree =
        left->query_number == right->query_number && left->marker.number == right->marker.number &&
        left->mark_count == right->mark_count &&
        bytes_equal(left->marker_topic, right->marker_topic) &&
        bytes_equal(left->snapshot, right->snapshot) && bytes_equal(left->runs, right->runs);
    for (uint32_t at = 0; agree && at < left->mark_count; at++) {
        const SinkMark *ours = &left->marks[at], *theirs = &right->marks[at];
        agree = bytes_equal(ours->name, theirs->name) && ours->size == theirs->size &&
                memcmp(ours->proof, theirs->proof, sizeof ours->proof) == 0;
    }
    return agree;
}
