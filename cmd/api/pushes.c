#include "cmd/api/visit.h"

bool pushes_add(Api *api, Push *push) {
    pthread_mutex_lock(&api->lock);
    bool has_room = api->push_count < api->settings.push_query_max;
    if (has_room) {
        push->next = api->pushes;
        if (push->next != NULL) push->next->link = &push->next;
        push->link = &api->pushes;
        api->pushes = push;
        api->push_count++;
    }
    pthread_mutex_unlock(&api->lock);
    return has_room;
}

// The caller holds the lock.
static void push_unlink(Api *api, Push *push) {
    if (push->link == NULL) return;
    *push->link = push->next;
    if (push->next != NULL) push->next->link = push->link;
    push->link = NULL;
    api->push_count--;
}

void pushes_remove(Api *api, Push *push) {
    pthread_mutex_lock(&api->lock);
    push_unlink(api, push);
    pthread_mutex_unlock(&api->lock);
}

bool pushes_close(Api *api, Bytes id, const User *user) {
    pthread_mutex_lock(&api->lock);
    Push *push = api->pushes;
    while (push != NULL && !bytes_equal_any_case(push->id, id)) {
        push = push->next;
    }
    bool closes = push != NULL && (user == NULL || !user->is_read_only || user == push->user);
    if (closes) {
        push_unlink(api, push);
        atomic_store(&push->is_closed, true);
        push->waker.wake(push->waker.context);
    }
    pthread_mutex_unlock(&api->lock);
    return closes;
}

void pushes_put(Api *api, Buffer *json, void (*put_one)(Buffer *json, const Push *push)) {
    pthread_mutex_lock(&api->lock);
    for (const Push *push = api->pushes; push != NULL; push = push->next) {
        put_one(json, push);
    }
    pthread_mutex_unlock(&api->lock);
}

void route_close_query(Visit *visit) {
    const JsonNode *object = visit_read_object(visit);
    Bytes id = BYTES("");
    if (object == NULL) return;
    visit->response->content_type = NULL;
    if (!json_get_text(json_member(object, "queryId"), &id) ||
        !pushes_close(visit->api, id, visit->user)) {
        visit_refuse(visit, CODE_BAD_REQUEST, "there is no push query \"%.*s\" to close",
                     BYTES_SHOWN(id));
    }
}
