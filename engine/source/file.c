#include "engine/source/file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/storage.h"
#include "engine/file/follow.h"
#include "engine/file/load.h"
#include "engine/file/reunion.h"

#define FILE_KEPT_BYTES_MAX (32 * MIB) // Of a pipe's sample.
enum {
    FILE_SAMPLED_FILES = 32,
    FILE_SAMPLE_GRACE_MS = 10, // A live pipe's sample takes what comes this soon after its first.
};

// It reads in one of three ways: a pipe, files with fixed ends, or files that are followed.
typedef struct {
    FileContext context;
    FilePattern pattern;
    FileListing listing;
    int standard_input; // If that is a regular file, its descriptor and where reading starts.
    uint64_t standard_start;

    bool is_pipe;
    FileChunk *kept; // What a pipe's sample read, oldest first.
    Follower *follower;
    bool caught_up;

    FileInput *input; // The pipe, or the listed file before `next_file`.
    size_t next_file;
    uint64_t later_bytes; // In the files from `next_file` on.
    bool ended;
} FileSource;

// Gives NULL, and no error, for a followed file that has gone.
static bool file_open_listed(FileSource *file, const FileEntry *entry, FileInput **input,
                             Error *error) {
    bool follow = file->context.options.follow;
    FileStream stream = {
        .descriptor = file->standard_input >= 0 ? fcntl(file->standard_input, F_DUPFD_CLOEXEC, 0)
                                                : open(entry->path, O_RDONLY | O_CLOEXEC),
        .name = entry->path,
        .growing = follow,
        .position = MIN(file->standard_start, entry->size),
        .end = entry->size,
    };
    *input = NULL;
    if (stream.descriptor < 0) {
        return (follow && errno == ENOENT) ||
               error_set_errno(error, ERROR_SOURCE, "could not open \"%s\"", entry->path);
    }
    *input = file_input_open(&file->context, stream, error);
    if (*input != NULL) (*input)->mark = entry->mark;
    return *input != NULL;
}

typedef struct {
    Sampler sampler;
    uint64_t wanted, shown;
    bool enough;
} FileSample;

static bool file_show(FileSample *sample, const FileChunk *chunk, Error *error) {
    if (chunk->base.count == 0 && chunk->base.preamble == NULL) return true;
    sample->shown += chunk->base.count;
    return sample->sampler.visit(sample->sampler.context, &chunk->base, &sample->enough, error);
}

// Once records have been shown, a fault in the input is left for the run to meet in its place.
static bool file_sample_survives(const FileSample *sample, const Error *error) {
    return sample->shown > 0 && (error->code == ERROR_SOURCE || error->code == ERROR_LIMIT);
}

static bool file_sample_input(FileSource *file, FileInput *input, uint64_t until,
                              FileSample *sample, Error *error) {
    while (sample->shown < until && !sample->enough) {
        FileChunk *chunk;
        if (!file_check_latches(file->context.options.stop, NULL, error)) return false;
        if (!file_input_next(input, &chunk, error)) return file_sample_survives(sample, error);
        if (chunk == NULL) break;
        Error fault;
        bool loaded = file_chunk_load(&file->context, chunk, &fault);
        bool shown = file_show(sample, chunk, error);
        file_chunk_release(&file->context, chunk);
        if (!shown) return false;
        if (loaded) continue;
        *error = fault;
        return file_sample_survives(sample, error);
    }
    return true;
}

static void file_reset_turns(FileSource *file) {
    file->context.turns.offset = 0;
    file->context.turns.fault.code = ERROR_NONE;
}

// Shows the first records that are wanted, and a share more from files spread over the rest.
static bool file_sample_listing(FileSource *file, FileSample *sample, Error *error) {
    size_t count = file->listing.count, stride = count / FILE_SAMPLED_FILES + 1;
    for (size_t index = 0; index < count && !sample->enough; index++) {
        uint64_t until = sample->wanted;
        if (index % stride == 0 || index + 1 == count) {
            until = MAX(until, sample->shown + sample->wanted / FILE_SAMPLED_FILES + 1);
        }
        if (sample->shown >= until) continue;
        FileInput *input;
        bool done = file_open_listed(file, &file->listing.files[index], &input, error) &&
                    (input == NULL || file_sample_input(file, input, until, sample, error));
        file_input_drop(input);
        file_reset_turns(file);
        if (!done) return false;
    }
    return true;
}

static bool file_sample_followed(FileSource *file, FileSample *sample, Error *error) {
    for (;;) {
        if (!file_list(&file->listing, &file->pattern, error) ||
            !file_sample_listing(file, sample, error)) {
            return false;
        }
        if (sample->shown > 0 || sample->enough) return true;
        if (!follower_look(file->follower, -1, NULL, error)) return false;
    }
}

static bool file_sample_pipe(FileSource *file, FileSample *sample, Error *error) {
    FileContext *context = &file->context;
    int64_t deadline_ms = INT64_MAX;
    size_t kept_bytes = 0;
    for (FileChunk **link = &file->kept; sample->shown < sample->wanted && !sample->enough;) {
        if (*link == NULL) {
            if (sample->shown > 0 && kept_bytes > FILE_KEPT_BYTES_MAX) break;
            if (!file_check_latches(file->context.options.stop, NULL, error)) return false;
            if (!file_input_next(file->input, link, error)) {
                return file_sample_survives(sample, error);
            }
        }
        FileChunk *chunk = *link;
        if (chunk == NULL) {
            int64_t wait_ms = deadline_ms - clock_steady_ms();
            if (file_input_has_ended(file->input) || wait_ms <= 0) break;
            if (!file_wait(file->input->stream.descriptor, wait_ms, context->options.stop, NULL,
                           error)) {
                return false;
            }
            continue;
        }
        if (!file_chunk_load(context, chunk, error)) return false;
        if (!file_show(sample, chunk, error)) return false;
        if (context->options.follow && sample->shown > 0 && deadline_ms == INT64_MAX) {
            deadline_ms = clock_steady_ms() + FILE_SAMPLE_GRACE_MS;
        }
        // Asking a compressed pipe for more would wait for it.
        if (deadline_ms < INT64_MAX && file->input->stream.compression != COMPRESSION_NONE) break;
        kept_bytes += chunk->body.size + chunk->seam.size + chunk->records.size;
        link = &chunk->next;
    }
    return true;
}

static bool file_sample(Source *source, uint64_t count, Sampler sampler, Error *error) {
    FileSource *file = (FileSource *)source;
    FileSample sample = {.sampler = sampler, .wanted = count};
    if (file->is_pipe) return file_sample_pipe(file, &sample, error);
    if (file->follower != NULL) return file_sample_followed(file, &sample, error);
    return file_sample_listing(file, &sample, error);
}

// Each of the next three gives NULL when it has nothing for now, or has `ended`.

static bool file_next_listed(FileSource *file, FileChunk **chunk, Error *error) {
    while (file->input == NULL || (file_input_next(file->input, chunk, error) && *chunk == NULL)) {
        file_input_drop(file->input);
        file->input = NULL;
        file->ended = file->next_file == file->listing.count;
        if (file->ended) return true;
        const FileEntry *entry = &file->listing.files[file->next_file];
        if (!file_open_listed(file, entry, &file->input, error)) return false;
        file->next_file++;
        file->later_bytes -= entry->size;
    }
    if (*chunk == NULL) return false;
    const FileStream *stream = &file->input->stream;
    (*chunk)->base.backlog = file->later_bytes + stream->end - stream->position;
    return true;
}

static bool file_next_piped(FileSource *file, FileChunk **chunk, Error *error) {
    if (file->kept != NULL) {
        *chunk = file->kept;
        file->kept = file->kept->next;
    } else if (!file_input_next(file->input, chunk, error)) {
        return false;
    }
    file->ended = *chunk == NULL && file_input_has_ended(file->input);
    if (*chunk != NULL) {
        (*chunk)->base.caught_up = file->kept == NULL && (*chunk)->ending != SPLIT_MORE;
    }
    return true;
}

static bool file_next_followed(FileSource *file, FileChunk **chunk, Error *error) {
    if (!follower_next(file->follower, chunk, error)) return false;
    if (*chunk == NULL && !file->caught_up) {
        if (!follower_look(file->follower, 0, NULL, error) ||
            !follower_next(file->follower, chunk, error)) {
            return false;
        }
    }
    if (*chunk == NULL) {
        if (file->caught_up) return true;
        *chunk = file_chunk_create(&file->context, error);
        if (*chunk == NULL) return false;
        (*chunk)->base.caught_up = true;
    }
    file->caught_up = (*chunk)->base.caught_up;
    (*chunk)->base.backlog = follower_backlog(file->follower);
    return true;
}

static bool file_next_now(FileSource *file, FileChunk **chunk, Error *error) {
    *chunk = NULL;
    if (file->follower != NULL) return file_next_followed(file, chunk, error);
    bool done =
        file->is_pipe ? file_next_piped(file, chunk, error) : file_next_listed(file, chunk, error);
    if (!done || !file->ended) return done;
    *chunk = file_chunk_create(&file->context, error);
    if (*chunk == NULL) return false;
    (*chunk)->base.caught_up = (*chunk)->base.last = true;
    return true;
}

static SourceStatus file_next(Source *source, int64_t timeout_ms, const Latch *interrupt,
                              Chunk **chunk, Error *error) {
    FileSource *file = (FileSource *)source;
    if (file->ended) return SOURCE_END;
    int64_t start_ms = clock_steady_ms();
    for (bool has_waited = false;; has_waited = true) {
        FileChunk *found;
        if (!file_check_latches(file->context.options.stop, interrupt, error) ||
            !file_next_now(file, &found, error)) {
            return SOURCE_FAILED;
        }
        if (found != NULL) {
            *chunk = &found->base;
            return SOURCE_CHUNK;
        }
        int64_t left_ms = timeout_ms - (clock_steady_ms() - start_ms);
        if (timeout_ms >= 0 && left_ms <= 0 && has_waited) return SOURCE_QUIET;
        left_ms = timeout_ms < 0 ? -1 : MAX(left_ms, 0);
        bool waited = file->follower != NULL
                          ? follower_look(file->follower, left_ms, interrupt, error)
                          : file_wait(file->input->stream.descriptor, left_ms,
                                      file->context.options.stop, interrupt, error);
        if (!waited) return SOURCE_FAILED;
    }
}

static bool file_load(Source *source, Chunk *chunk, Error *error) {
    return file_chunk_load((FileContext *)source, (FileChunk *)chunk, error);
}

static bool file_add_lanes(Source *source, const Chunk *chunk, uint32_t first, LaneSet lanes,
                           Batch *batch, Arena *arena, Error *error) {
    (void)source;
    return file_chunk_add_lanes((FileChunk *)chunk, first, lanes, batch, arena, error);
}

static Place file_locate(Source *source, const Chunk *chunk, uint32_t record) {
    (void)source;
    return file_chunk_locate((FileChunk *)chunk, record);
}

static void file_release(Source *source, Chunk *chunk) {
    file_chunk_release((FileContext *)source, (FileChunk *)chunk);
}

static bool file_rewind(Source *source, Error *error) {
    (void)error;
    FileSource *file = (FileSource *)source;
    CHECK(source->can_rewind);
    file_input_drop(file->input);
    file->input = NULL;
    file->ended = false;
    file->next_file = file->context.options.start_latest ? file->listing.count : 0;
    file->later_bytes = 0;
    for (size_t index = file->next_file; index < file->listing.count; index++) {
        file->later_bytes += file->listing.files[index].size;
    }
    file_reset_turns(file);
    return true;
}

// Files that are new to a first run with --start latest count as read.
static bool file_mark_listed(FileSource *file, bool passes, Error *error) {
    for (size_t at = 0; at < file->listing.count; at++) {
        FileEntry *entry = &file->listing.files[at];
        if (entry->mark != NULL) continue;
        entry->mark = file_ledger_add(&file->context.ledger, entry, error);
        if (entry->mark == NULL) return false;
        entry->mark->is_exhausted = passes;
        entry->mark->consumed = passes ? entry->size : 0;
    }
    return true;
}

static bool file_resume(Source *source, Bytes place, Error *error) {
    FileSource *file = (FileSource *)source;
    FileContext *context = &file->context;
    bool passes = context->options.start_latest && place.size == 0;
    context->keeps_ledger = true;
    context->options.start_latest = false;
    if (place.size > 0 && (!file_ledger_unpack(&context->ledger, place, error) ||
                           !file_reunite(context, &file->listing, error))) {
        return false;
    }
    bool resumed = file->follower == NULL
                       ? file_mark_listed(file, passes, error) && file_rewind(source, error)
                   : place.size > 0 ? follower_resume(file->follower, &file->listing, error)
                                    : follower_begin_ledger(file->follower, error);
    context->turns.offset = context->ledger.offset;
    return resumed;
}

static bool file_save(Source *source, Buffer *place, Error *error) {
    FileContext *context = (FileContext *)source;
    context->ledger.offset = context->turns.offset;
    file_ledger_pack(&context->ledger, place);
    return buffer_check(place, error);
}

static void file_close(Source *source) {
    FileSource *file = (FileSource *)source;
    while (file->kept != NULL) {
        FileChunk *chunk = file->kept;
        file->kept = chunk->next;
        file_chunk_release(&file->context, chunk);
    }
    follower_destroy(file->follower);
    file_input_drop(file->input);
    file_chunks_free(&file->context);
    file_ledger_release(&file->context.ledger);
    pthread_cond_destroy(&file->context.turns.passed);
    pthread_mutex_destroy(&file->context.lock);
    arena_release(&file->listing.arena);
    arena_release(&file->context.arena);
    memory_free(file);
}

static bool file_open_pipe(FileSource *file, int descriptor, const char *name, Error *error) {
    if (descriptor < 0) return error_set_errno(error, ERROR_SOURCE, "could not open \"%s\"", name);
    // A wider pipe lets its writer go on while a chunk is worked on. It is no loss if this fails.
    fcntl(descriptor, F_SETPIPE_SZ, (int)MIB);
    file->is_pipe = true;
    FileStream stream = {.descriptor = descriptor, .name = name, .is_pipe = true};
    file->input = file_input_open(&file->context, stream, error);
    return file->input != NULL;
}

static bool file_open_standard_input(FileSource *file, Error *error) {
    const char *name = file->context.source.name = "stdin";
    struct stat status;
    off_t start = lseek(STDIN_FILENO, 0, SEEK_CUR);
    if (file->context.options.follow || start < 0 || fstat(STDIN_FILENO, &status) != 0 ||
        !S_ISREG(status.st_mode)) {
        return file_open_pipe(file, fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0), name, error);
    }
    file->standard_input = STDIN_FILENO;
    file->standard_start = (uint64_t)start;
    file->listing.files = arena_allocate(&file->listing.arena, sizeof(FileEntry), error);
    if (file->listing.files == NULL) return false;
    file->listing.files[file->listing.count++] = file_entry_of(name, &status);
    return true;
}

static bool file_is_awaited(const FileOptions *options, const char *path) {
    char folder[PATH_MAX];
    storage_folder_of(path, folder);
    return options->follow && options->awaits_file && strpbrk(path, "*?[") == NULL &&
           access(folder, F_OK) == 0 && access(path, F_OK) != 0 && errno == ENOENT;
}

static bool file_open_path(FileSource *file, const char *path, Error *error) {
    FileContext *context = &file->context;
    const FilePattern *pattern = &file->pattern;
    bool is_awaited = file_is_awaited(&context->options, path);
    if (is_awaited) {
        file->pattern.root = arena_printf(&context->arena, error, "%s", path);
        if (pattern->root == NULL) return false;
        Error warning;
        error_set(&warning, ERROR_SOURCE,
                  "\"%s\" does not exist yet, and will be read once it does", path);
        warnings_give(context->options.warnings, &warning);
    } else if (!file_pattern_parse(&file->pattern, path, &context->arena, error)) {
        return false;
    }
    file->pattern.fence = context->options.fence;
    file->pattern.frontiers = context->options.frontiers;
    context->source.name = file_pattern_name(pattern, &context->arena, error);
    if (context->source.name == NULL || !file_list(&file->listing, pattern, error)) return false;
    if (!is_awaited && pattern->glob == NULL && file->listing.count == 0) { // It is not regular.
        return file_open_pipe(file, open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK), path, error);
    }
    if (pattern->is_folder && file->listing.subfolder != NULL) {
        file_warn(context, FILE_WARNING_SUBFOLDER, "to read them too, end the path with /**",
                  "folders inside \"%s\", such as \"%s\", are not read", path,
                  file->listing.subfolder);
    }
    if (context->options.follow) {
        file->follower = follower_create(context, pattern, error);
        return file->follower != NULL;
    }
    return file->listing.count > 0 || pattern->is_folder ||
           error_set(error, ERROR_SOURCE, "no file matches \"%s\"", path);
}

Source *file_source_open(const FileOptions *options, Error *error) {
    static const SourceMethods methods = {
        .sample = file_sample,
        .next = file_next,
        .load = file_load,
        .add_lanes = file_add_lanes,
        .locate = file_locate,
        .release = file_release,
        .rewind = file_rewind,
        .close = file_close,
        .resume = file_resume,
        .save = file_save,
    };
    FileSource *file = memory_allocate(1, sizeof *file, error);
    if (file == NULL) return NULL;
    Source *source = &file->context.source;
    file->context = (FileContext){
        .source = {.methods = &methods,
                   .backlog_unit = "bytes",
                   .format = options->format,
                   .endless = options->follow,
                   .partition_count = 1},
        .options = *options,
        .level = cpu_best_level(),
        .turns.passed = PTHREAD_COND_INITIALIZER,
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    if (options->chunk_bytes == 0) file->context.options.chunk_bytes = CHUNK_BYTES;
    file->standard_input = -1;
    const char *path = options->path;
    path = file_uri_path(path);
    bool opened = strcmp(path, "-") == 0 ? file_open_standard_input(file, error)
                                         : file_open_path(file, path, error);
    source->can_resume = !file->is_pipe && file->standard_input < 0;
    source->can_rewind = !file->is_pipe && !options->follow;
    if (opened && (!source->can_rewind || file_rewind(source, error))) return source;
    file_close(source);
    return NULL;
}
