// The input is a run's count of entries, then its blocks, an empty block and its index, each after
// a 16-bit size; the rest is its filter. They are given sound checksums, so that what lies behind
// those is tried. The run is refused as damaged or can be read, and if it verifies, a seek finds
// what stepping did.
#include "fuzz/fuzz.h"
#include "window/disk/cursor.h"

typedef struct {
    Storage storage;
    Buffer file;
} OneFile;

static bool one_open(Storage *storage, const char *path, StorageMode mode, StorageFile *file,
                     Error *error) {
    (void)storage, (void)mode, (void)error;
    *file = (StorageFile){path, 0};
    return true;
}

static void one_close(Storage *storage, StorageFile file) {
    (void)storage, (void)file;
}

static bool one_measure(Storage *storage, StorageFile file, uint64_t *size, Error *error) {
    (void)file, (void)error;
    *size = ((OneFile *)storage)->file.size;
    return true;
}

static bool one_read(Storage *storage, StorageFile file, uint64_t offset, uint8_t *to, size_t *size,
                     Error *error) {
    (void)file, (void)error;
    Bytes bytes = buffer_bytes(&((OneFile *)storage)->file);
    CHECK(offset <= bytes.size && *size <= bytes.size - offset);
    memcpy(to, bytes.data + offset, *size);
    return true;
}

static uint32_t append_frame(Buffer *file, Bytes payload) {
    uint32_t checksum = run_frame_checksum(1, file->size, payload);
    buffer_append_uint32(file, (uint32_t)payload.size);
    buffer_append_uint32(file, checksum);
    buffer_append(file, payload);
    return checksum;
}

static uint32_t make_file(Buffer *file, Reader *input) {
    Buffer footer = {0};
    uint16_t entry_count = reader_uint16(input);
    buffer_append(file, RUN_MAGIC);
    buffer_append_byte(file, RUN_VERSION);
    for (Bytes block; (block = reader_bytes(input, reader_uint16(input))).size > 0;) {
        append_frame(file, block);
    }
    buffer_append_uint64(&footer, file->size);
    append_frame(file, reader_bytes(input, reader_uint16(input)));
    buffer_append_uint64(&footer, file->size);
    append_frame(file, reader_rest(input));
    buffer_append_uint64(&footer, entry_count);
    buffer_append_repeated(&footer, 0, 2 * sizeof(uint64_t));
    uint32_t checksum = append_frame(file, buffer_bytes(&footer));
    buffer_release(&footer);
    return checksum;
}

static void read_run(DiskRun *run) {
    Error error;
    bool is_sound = run_verify(run, &error), well = true, may_hold;
    RunCursor stepper = {.run = run}, seeker = {.run = run};
    while (well && (well = run_cursor_step(&stepper, &error)) && stepper.has_entry) {
        RunEntry entry = stepper.entry;
        well = run_may_hold(run, filter_key(entry.key), &may_hold, &error) &&
               run_cursor_seek(&seeker, entry.key, &error);
        CHECK(!is_sound ||
              (well && may_hold && seeker.has_entry && bytes_equal(seeker.entry.key, entry.key) &&
               seeker.entry.value.size == entry.value.size));
    }
    CHECK(is_sound ? well : error.code == ERROR_CHECKPOINT);
    run_cursor_release(&stepper);
    run_cursor_release(&seeker);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    OneFile one = {
        .storage = {
            .open = one_open, .close = one_close, .measure = one_measure, .read = one_read}};
    uint32_t checksum = make_file(&one.file, &(Reader){.input = {data, size}});
    Error error;
    DiskRun *run = run_create(&one.storage, "run", STORAGE_READ, 1, &error);
    CHECK(run != NULL);
    if (run_read_footer(run, one.file.size, checksum, &error)) {
        read_run(run);
    } else {
        CHECK(error.code == ERROR_CHECKPOINT);
    }
    run_destroy(run);
    buffer_release(&one.file);
    return 0;
}
