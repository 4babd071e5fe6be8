// address.h: a host and a port, as users and servers write them.
#ifndef NET_ADDRESS_H
#define NET_ADDRESS_H

#include "base/bytes.h"
#include "base/error.h"

enum { ADDRESS_HOST_MAX = 255 };

typedef struct {
    char host[ADDRESS_HOST_MAX + 1]; // A name or a numeric address, without brackets.
    uint16_t port;
} Address;

// Both refuse, with ERROR_USAGE, a port outside 1 to 65535 and a host that is empty, too long or
// holds anything but letters, digits and `-._:%`. So a host is safe to print or put in a header.
MUST_CHECK bool address_set(Address *address, Bytes host, int64_t port, Error *error);

// Reads `host`, `host:port`, `[v6]` or `[v6]:port`.
MUST_CHECK bool address_parse(Address *address, Bytes text, uint16_t default_port, Error *error);

bool address_equal(const Address *left, const Address *right); // Hosts match in any case.

// As `address_parse` reads it: `printf("%s", address_name(address).text)`.
typedef struct {
    char text[ADDRESS_HOST_MAX + sizeof "[]:65535"];
} AddressName;
AddressName address_name(const Address *address);

#endif
