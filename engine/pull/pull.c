#include "engine/pull/pull.h"

#include "base/memory.h"
#include "base/threads.h"
#include "engine/pull/gather.h"

enum { SET_COUNT = 64, SET_SIZE = 4, KNOWN_TEXT_SIZE_MAX = 4096 };

typedef struct Listed {
    View *view;
    const void *owner;
    Bytes name;
    bool is_retired;
    struct Listed *next;
} Listed;

struct Pulls {
    Service *service;
    Relay *relay;         // NULL outside a cluster.
    pthread_mutex_t lock; // Guards the rest.
    Catalog catalog;
    Listed *views;
    Arena arena;
    TableLookup *known[SET_COUNT][SET_SIZE]; // By their texts' hashes, and then the newest first.
};

Pulls *pulls_create(Service *service, Error *error) {
    Pulls *pulls = memory_allocate(1, sizeof *pulls, error);
    if (pulls == NULL) return NULL;
    pulls->service = service;
    if (service_settings(service)->cluster.name != NULL &&
        (pulls->relay = relay_create(service, error)) == NULL) {
        memory_free(pulls);
        return NULL;
    }
    pthread_mutex_init(&pulls->lock, NULL);
    return pulls;
}

static void pulls_forget(Pulls *pulls) {
    for (size_t set = 0; set < SET_COUNT; set++) {
        for (size_t at = 0; at < SET_SIZE; at++) {
            table_lookup_let_go(pulls->known[set][at]);
            pulls->known[set][at] = NULL;
        }
    }
}

void pulls_destroy(Pulls *pulls) {
    if (pulls == NULL) return;
    pulls_forget(pulls);
    for (const Listed *listed = pulls->views; listed != NULL; listed = listed->next) {
        view_destroy(listed->view);
    }
    relay_destroy(pulls->relay);
    pthread_mutex_destroy(&pulls->lock);
    arena_release(&pulls->arena);
    memory_free(pulls);
}

// What the rows of the table of this name belong to, which CREATE OR REPLACE does not change.
static const void *catalog_find_owner(const Catalog *catalog, Bytes name) {
    const Definition *table = catalog_find(catalog, name);
    if (table == NULL || table->is_read_only) return table;
    const BoundQuery *maker = catalog_find_maker(catalog, table);
    return maker == NULL ? NULL : maker->id.data;
}

// Views are only ever added at the front, and only statements retire them.
void pulls_follow(Pulls *pulls, const Catalog *catalog) {
    pthread_mutex_lock(&pulls->lock);
    pulls->catalog = *catalog;
    pulls_forget(pulls);
    Listed *first = pulls->views;
    pthread_mutex_unlock(&pulls->lock);
    for (Listed *listed = first; listed != NULL; listed = listed->next) {
        if (listed->is_retired || listed->owner == catalog_find_owner(catalog, listed->name)) {
            continue;
        }
        listed->is_retired = true;
        view_retire(listed->view);
    }
}

static View *pulls_list_view(Pulls *pulls, const Definition *table, Error *error) {
    const void *owner = catalog_find_owner(&pulls->catalog, table->name);
    if (owner == NULL || catalog_find(&pulls->catalog, table->name) != table) {
        error_set(error, ERROR_UNKNOWN_TABLE, "the table %.*s has just been dropped or replaced",
                  BYTES_SHOWN(table->name));
        return NULL;
    }
    for (const Listed *listed = pulls->views; listed != NULL; listed = listed->next) {
        if (listed->owner == owner) return listed->view;
    }
    Listed *listed = arena_reserve(&pulls->arena, sizeof *listed, error);
    View *view = listed == NULL ? NULL : view_create(pulls->service, table, error);
    if (view == NULL) return NULL;
    *listed = (Listed){view, owner, table->name, .next = pulls->views};
    pulls->views = listed;
    return view;
}

View *pulls_find_view(Pulls *pulls, const Definition *table, Error *error) {
    pthread_mutex_lock(&pulls->lock);
    View *view = pulls_list_view(pulls, table, error);
    pthread_mutex_unlock(&pulls->lock);
    return view;
}

// Every node reads a source table whole, so only one that a query makes is in parts.
static bool pulls_are_shared(const Pulls *pulls, const BoundQuestion *bound) {
    return pulls->relay != NULL && !bound->action.query->sources[0]->is_read_only;
}

bool pull_open_known(Pulls *pulls, const Question *question, Arena *arena, Answer **answer,
                     Error *error) {
    *answer = NULL;
    if (question->text.size > KNOWN_TEXT_SIZE_MAX) return true;
    TableLookup **set = pulls->known[table_lookup_hash(question->text) % SET_COUNT], *found = NULL;
    KeySpans spans = {0};
    bool is_sound = true;
    mutex_lock_eagerly(&pulls->lock);
    for (size_t at = 0; is_sound && found == NULL && at < SET_SIZE && set[at] != NULL; at++) {
        is_sound = table_lookup_match(set[at], question, &spans, arena, error);
        if (spans.items != NULL) found = set[at];
    }
    if (found != NULL) found->share_count++;
    pthread_mutex_unlock(&pulls->lock);
    if (found != NULL && pulls_are_shared(pulls, &found->bound)) {
        return gather_open(found, spans, question, pulls->relay, arena, answer, error);
    }
    Image *image = found == NULL || question->task_count > 0 ? NULL : view_peek(found->view);
    if (image == NULL) {
        table_lookup_let_go(found);
        return is_sound;
    }
    *answer = table_lookup_open(found, &image, 1, spans, arena, error);
    return *answer != NULL;
}

// A text with a variable in it has no one meaning, and a plan is stale once the catalog changes.
static void pulls_remember(Pulls *pulls, TableLookup *lookup) {
    Bytes text = lookup->bound.text;
    if (text.size > KNOWN_TEXT_SIZE_MAX || bytes_find(text, BYTES("${")) != NULL) return;
    const Definition *table = lookup->bound.action.query->sources[0];
    TableLookup **set = pulls->known[table_lookup_hash(text) % SET_COUNT], *oldest = NULL;
    pthread_mutex_lock(&pulls->lock);
    if (catalog_find(&pulls->catalog, table->name) == table) {
        oldest = set[SET_SIZE - 1];
        memmove(set + 1, set, (SET_SIZE - 1) * sizeof(TableLookup *));
        set[0] = lookup;
        lookup->share_count++;
    }
    pthread_mutex_unlock(&pulls->lock);
    table_lookup_let_go(oldest);
}

Answer *pull_open(Pulls *pulls, const Question *question, BoundQuestion *bound, Arena *arena,
                  Error *error) {
    bool is_shared = pulls_are_shared(pulls, bound);
    if (!is_shared && question->task_count > 0) {
        error_set(error, ERROR_USAGE, "no cluster shares this table");
        return NULL;
    }
    View *view = pulls_find_view(pulls, bound->action.query->sources[0], error);
    Image *image = view == NULL || is_shared ? NULL : view_await(view, error);
    if (view == NULL || (image == NULL && !is_shared)) return NULL;
    TableLookup *lookup = table_lookup_create(bound, view, error);
    if (lookup == NULL) {
        image_let_go(image);
        return NULL;
    }
    pulls_remember(pulls, lookup);
    const PullKeys *keys = &lookup->bound.action.keys;
    KeySpans spans = {keys->spans, keys->span_count};
    if (!is_shared) return table_lookup_open(lookup, &image, 1, spans, arena, error);
    Answer *answer;
    return gather_open(lookup, spans, question, pulls->relay, arena, &answer, error) ? answer
                                                                                     : NULL;
}
