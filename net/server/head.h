// head.h: what HTTP/1.1 and HTTP/2 have in common: the checking of a request's head, and the news
// that their readers give.
#ifndef NET_SERVER_HEAD_H
#define NET_SERVER_HEAD_H

#include "net/server/exchange.h"

#define HEAD_BYTES_MAX (32 * KIB)

typedef struct {
    int status;         // 0 for none.
    const char *reason; // Static text.
} Refusal;

#define HEAD_TOO_LARGE ((Refusal){431, "the request's headers are larger than 32 KiB"})

// Start from `Head head = {0}`. It borrows what it is given. The first fault stays in `refusal`.
typedef struct {
    Request request;
    bool has_length;
    uint64_t length;
    bool awaits_continue; // The client holds its body back until it hears 100.
    Refusal refusal;
} Head;

void head_refuse(Head *head, int status, const char *reason);
void head_set_method(Head *head, Bytes method);
void head_set_target(Head *head, Bytes target);
void head_add_field(Head *head, Bytes name, Bytes value);

typedef enum {
    NEWS_NONE, // More input is needed, or the response to the request in hand.
    NEWS_HEAD,
    NEWS_BODY,
    NEWS_REFUSAL, // Of a new request or one that has begun: answer with `head.refusal`.
    NEWS_CANCEL,  // The request is over, and takes no more of a response.
} NewsKind;

// It borrows from the reader's input and arena.
typedef struct {
    NewsKind kind;
    uint32_t id; // Of the request, within its connection.
    Head head;
    Bytes piece;
    bool is_last; // The request ends with this head or piece.
} News;

typedef struct {
    const Response *response;
    const char *date;
    bool has_length; // The body is whole.
    bool is_last;    // No body is to be sent.
} ResponseHead;

#endif
