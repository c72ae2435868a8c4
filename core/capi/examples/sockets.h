// All that a POSIX program supplies to a client: two sockets and the time.
#ifndef SOCKETS_H
#define SOCKETS_H

#include "minirace.h"

typedef struct {
    MrClient *client;
    // The relay, as tcp://HOST:PORT.
    const char *relay;
    // -1 while closed.
    int tcp, udp;
} Sockets;

uint64_t now_us(void);

// Opens and closes the sockets as the event asks. Other events are ignored.
void sockets_obey(Sockets *sockets, const MrEvent *event);

// Sends what waits, then receives until something arrives or the client is due, but for at most `most_ms`.
void sockets_exchange(Sockets *sockets, int most_ms);

#endif
