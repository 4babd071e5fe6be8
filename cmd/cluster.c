#include "cmd/cluster.h"

#include <unistd.h>

#include "engine/source/kafka.h"

static bool cluster_check(const Command *command, Error *error) {
    const ServiceSettings *service = &command->service;
    const char *letters = command->settings.dead_letter_path;
    if (command->brokers == NULL) {
        return command_refuse("--cluster shares its work through Kafka", "add --broker HOST:PORT",
                              error);
    }
    if (service->state_path == NULL) {
        return command_refuse("a cluster's node keeps its share of the state in a folder",
                              "add --state-dir DIR; losing it loses nothing", error);
    }
    if (service->until_caught_up) {
        return command_refuse("a cluster runs until it is stopped",
                              "leave out --until-caught-up or --cluster", error);
    }
    if (service->adoption_count > 0) {
        return command_refuse("--adopt is for a process that runs alone",
                              "adopt without --cluster, stop, and start again with it", error);
    }
    return letters == NULL || uri_is_kafka(letters) ||
           command_refuse("a cluster's dead letters go to a topic",
                          "write --dead-letter kafka://HOST:PORT/TOPIC", error);
}

// A node that serves nothing still needs a name.
static const char *cluster_choose_address(Command *command, Error *error) {
    Address address = command->advertised.port != 0 ? command->advertised : command->server.address;
    char host[ADDRESS_HOST_MAX + 1] = "";
    if (address.port == 0 || strcmp(address.host, "0.0.0.0") == 0 ||
        strcmp(address.host, "::") == 0) {
        Address named;
        if (gethostname(host, sizeof host - 1) != 0 ||
            !address_set(&named, bytes_of(host), 1, error)) {
            command_refuse("this host has no name that other nodes could use",
                           "give it one, or add --advertise HOST:PORT to weir serve", error);
            return NULL;
        }
        memcpy(address.host, host, sizeof host);
    }
    if (address.port == 0) {
        return arena_printf(&command->arena, error, "%s#%d", host, (int)getpid());
    }
    command->advertised = address;
    return arena_printf(&command->arena, error, "http%s://%s",
                        command->server_tls.certificate.path != NULL ? "s" : "",
                        address_name(&address).text);
}

bool cluster_settle(Command *command, Error *error) {
    ClusterNode *node = &command->service.cluster;
    if (command->node_authorities_path != NULL && command->server_tls.certificate.path == NULL) {
        return command_refuse("--cluster-ca is for nodes that serve HTTPS", "add --tls-cert FILE",
                              error);
    }
    if (node->name == NULL) {
        return (command->advertised.port == 0 && command->node_authorities_path == NULL) ||
               command_refuse("--advertise and --cluster-ca are for a cluster's node",
                              "add --cluster NAME", error);
    }
    node->brokers = command->brokers;
    command->server.has_fellows = true;
    return cluster_check(command, error) &&
           (node->address = cluster_choose_address(command, error)) != NULL;
}
