// vocabulary.h: the words that may finish one that has been begun. It does no I/O.
// `Vocabulary vocabulary = {0}` knows only the keywords; release its arena.
#ifndef CMD_SHELL_VOCABULARY_H
#define CMD_SHELL_VOCABULARY_H

#include "base/buffer.h"
#include "json/tree.h"

// The statements whose reply `vocabulary_learn` takes.
#define VOCABULARY_QUESTION "DESCRIBE STREAMS; DESCRIBE TABLES; SHOW FUNCTIONS; SHOW QUERIES;"

typedef struct Term Term;

typedef struct {
    Term *terms;
    size_t count;
    Arena arena;
} Vocabulary;

// Forgets the names that it knew.
MUST_CHECK bool vocabulary_learn(Vocabulary *vocabulary, const JsonNode *entities, Error *error);

typedef struct {
    size_t start;   // Of the word that ends at the cursor.
    Bytes *choices; // Sorted, each as it is to be typed. They start alike, but for case and quotes.
    size_t count;
    Bytes shared; // How they all start; or nothing.
} Completion;

MUST_CHECK bool vocabulary_complete(const Vocabulary *vocabulary, Bytes text, size_t cursor,
                                    Completion *completion, Arena *arena, Error *error);

#endif
