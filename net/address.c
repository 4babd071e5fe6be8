#include "net/address.h"

#include <stdio.h>
#include <strings.h>

static bool address_host_is_sound(Bytes host) {
    for (size_t at = 0; at < host.size; at++) {
        uint8_t byte = host.data[at];
        bool is_mark = byte != 0 && strchr("-._:%", byte) != NULL;
        if (!ascii_is_letter(byte) && !ascii_is_digit(byte) && !is_mark) return false;
    }
    return host.size > 0 && host.size <= ADDRESS_HOST_MAX;
}

// The host is never quoted: a faulty one may be `user:password@host`.
bool address_set(Address *address, Bytes host, int64_t port, Error *error) {
    if (!address_host_is_sound(host)) {
        return error_set(error, ERROR_USAGE,
                         "a host must be 1 to %d letters, digits, dots, hyphens or underscores",
                         ADDRESS_HOST_MAX);
    }
    if (port < 1 || port > UINT16_MAX) {
        return error_set(error, ERROR_USAGE, "a port must be a number from 1 to 65535");
    }
    *address = (Address){.port = (uint16_t)port};
    memcpy(address->host, host.data, host.size);
    return true;
}

// Reads `:digits`, and gives 0 for anything else.
static int64_t address_read_port(Bytes text) {
    if (text.size > sizeof ":65535" - 1 || text.data[0] != ':') return 0;
    int64_t port = 0;
    for (size_t at = 1; at < text.size; at++) {
        if (!ascii_is_digit(text.data[at])) return 0;
        port = port * 10 + (text.data[at] - '0');
    }
    return port;
}

bool address_parse(Address *address, Bytes text, uint16_t default_port, Error *error) {
    Bytes host, rest = text;
    if (bytes_start_with(text, BYTES("["))) {
        rest = bytes_drop(text, 1);
        if (!bytes_cut(&rest, ']', &host)) {
            return error_set(error, ERROR_USAGE, "an IPv6 address lacks its closing bracket");
        }
    } else {
        bytes_cut(&rest, ':', &host);
        rest = bytes_drop(text, host.size);
    }
    if (address_set(address, host, rest.size > 0 ? address_read_port(rest) : default_port, error)) {
        return true;
    }
    if (rest.size > 1 && memchr(rest.data + 1, ':', rest.size - 1) != NULL) {
        error_hint(error, "write an IPv6 address in brackets, as [::1]:%u", default_port);
    }
    return false;
}

bool address_equal(const Address *left, const Address *right) {
    return left->port == right->port && strcasecmp(left->host, right->host) == 0;
}

AddressName address_name(const Address *address) {
    AddressName name;
    snprintf(name.text, sizeof name.text, strchr(address->host, ':') ? "[%s]:%u" : "%s:%u",
             address->host, address->port);
    return name;
}
