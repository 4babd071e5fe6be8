// message.h: messages on their way to a topic, packed one after another in a buffer, so that any
// thread can make them and one can send them. The bytes never leave the process.
#ifndef KPROTO_MESSAGE_H
#define KPROTO_MESSAGE_H

#include "base/buffer.h"

#define MESSAGE_NULL UINT32_MAX // As a size.
enum { MESSAGE_ANY_PARTITION = -1, MESSAGE_HASHED_PARTITION = -2 };
#define MESSAGE_NOW INT64_MIN

// The key, the value and the headers follow it. The headers are as a record holds them, with their
// count first; no bytes stand for no headers.
typedef struct {
    int64_t timestamp_ms; // Or MESSAGE_NOW.
    int32_t partition;    // Or any, so that messages are spread; or by the hash,
    uint32_t hash;        // which is taken modulo the topic's partitions.
    uint32_t key_size, value_size, headers_size;
} MessageHead;

typedef struct {
    MessageHead head;
    Bytes key, value, headers; // Empty where null.
} Message;

uint32_t message_hash(Bytes key); // As Java's producer takes it.

static inline void message_append(Buffer *messages, const Message *message) {
    buffer_append(messages, (Bytes){(const uint8_t *)&message->head, sizeof message->head});
    buffer_append(messages, message->key);
    buffer_append(messages, message->value);
    buffer_append(messages, message->headers);
}

// Takes the first message off the front. False if there is none.
static inline bool message_take(Bytes *messages, Message *message) {
    if (messages->size == 0) return false;
    MessageHead *head = &message->head;
    memcpy(head, messages->data, sizeof *head);
    const uint8_t *at = messages->data + sizeof *head;
    message->key = (Bytes){at, head->key_size == MESSAGE_NULL ? 0 : head->key_size};
    at += message->key.size;
    message->value = (Bytes){at, head->value_size == MESSAGE_NULL ? 0 : head->value_size};
    at += message->value.size;
    message->headers = (Bytes){at, head->headers_size};
    at += head->headers_size;
    *messages = (Bytes){at, messages->size - (size_t)(at - messages->data)};
    return true;
}

#endif
