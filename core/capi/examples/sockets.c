#define _POSIX_C_SOURCE 200809L

#include "sockets.h"

#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#include "check.h"

uint64_t now_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000;
}

static void shut(int *fd) {
    if (*fd >= 0) close(*fd);
    *fd = -1;
}

// Looking up a name and connecting both wait here. A game would do them without blocking: the client
// holds its bytes until the socket takes them, and gives up on a slow handshake by itself.
static int dial(const char *address) {
    char host[256], port[6];
    if (sscanf(address, "tcp://[%255[^]]]:%5[0-9]", host, port) != 2 &&
        sscanf(address, "tcp://%255[^:]:%5[0-9]", host, port) != 2) {
        fail(address, "a relay's address is tcp://HOST:PORT");
    }
    struct addrinfo *found;
    if (getaddrinfo(host, port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found)) return -1;
    int fd = -1;
    for (struct addrinfo *entry = found; entry && fd < 0; entry = entry->ai_next) {
        fd = socket(entry->ai_family, SOCK_STREAM, 0);
        if (fd >= 0 && connect(fd, entry->ai_addr, entry->ai_addrlen)) shut(&fd);
    }
    freeaddrinfo(found);
    if (fd >= 0) {
        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
        fcntl(fd, F_SETFL, O_NONBLOCK);
    }
    return fd;
}

// A UDP socket to `port` on the host that `tcp` leads to. Without one, the client keeps to TCP.
static int open_lane(int tcp, uint16_t port) {
    struct sockaddr_storage peer;
    socklen_t size = sizeof peer;
    if (getpeername(tcp, (struct sockaddr *)&peer, &size)) return -1;
    if (peer.ss_family == AF_INET) ((struct sockaddr_in *)&peer)->sin_port = htons(port);
    else ((struct sockaddr_in6 *)&peer)->sin6_port = htons(port);
    int fd = socket(peer.ss_family, SOCK_DGRAM, 0);
    if (fd >= 0 && (connect(fd, (struct sockaddr *)&peer, size) || fcntl(fd, F_SETFL, O_NONBLOCK))) shut(&fd);
    return fd;
}

void sockets_obey(Sockets *sockets, const MrEvent *event) {
    if (event->kind == MR_EVENT_KIND_CONNECT) {
        sockets->tcp = dial(event->text[0] ? event->text : sockets->relay);
        if (sockets->tcp < 0) CHECK(mr_client_handle_closed(sockets->client, now_us()));
    } else if (event->kind == MR_EVENT_KIND_ONLINE && event->value) {
        sockets->udp = open_lane(sockets->tcp, (uint16_t)event->value);
    } else if (event->kind == MR_EVENT_KIND_DISCONNECT) {
        shut(&sockets->tcp);
        shut(&sockets->udp);
    }
}

void sockets_exchange(Sockets *sockets, int most_ms) {
    MrClient *client = sockets->client;
    uint8_t buffer[16384];
    const uint8_t *waiting;
    size_t length;

    // A socket that has failed is found out by reading it, below.
    while (!mr_client_poll_datagram(client, buffer, sizeof buffer, &length) && length) {
        if (sockets->udp >= 0) send(sockets->udp, buffer, length, 0);
    }
    CHECK(mr_client_peek_stream(client, &waiting, &length));
    ssize_t sent = length ? send(sockets->tcp, waiting, length, MSG_NOSIGNAL) : 0;
    if (sent > 0) CHECK(mr_client_consume_stream(client, (size_t)sent));

    uint64_t due_us, now = now_us();
    CHECK(mr_client_deadline(client, &due_us));
    uint64_t wait_ms = due_us > now ? (due_us - now - 1) / 1000 + 1 : 0;
    struct pollfd fds[] = {
        {.fd = sockets->tcp, .events = sent < (ssize_t)length ? POLLIN | POLLOUT : POLLIN},
        {.fd = sockets->udp, .events = POLLIN},
    };
    poll(fds, 2, wait_ms < (uint64_t)most_ms ? (int)wait_ms : most_ms);

    if (fds[0].revents) {
        ssize_t got = recv(sockets->tcp, buffer, sizeof buffer, 0);
        if (got > 0) CHECK(mr_client_handle_stream(client, now_us(), buffer, (size_t)got));
        else if (got == 0 || (errno != EAGAIN && errno != EINTR)) CHECK(mr_client_handle_closed(client, now_us()));
    }
    if (fds[1].revents) {
        ssize_t got = recv(sockets->udp, buffer, sizeof buffer, 0);
        if (got > 0) CHECK(mr_client_handle_datagram(client, now_us(), buffer, (size_t)got));
    }
}
