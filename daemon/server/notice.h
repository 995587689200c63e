/* One notice on its way, to notify.url or to notify.command. Nothing here waits on the loop. The
 * address is a secret: it is in no message, and is blotted out of what the receiver says. */
#pragma once

#include "daemon/server/server.h"

typedef struct Receipt {
    Error error;        /* of kind ERROR_NONE if it was delivered */
    int64_t status;     /* HTTP's; or 0 */
    char reply[256];    /* the start of what the receiver said */
    double retry_after; /* the seconds that it asked for; or 0 */
} Receipt;

/* The notice is gone after this. */
typedef void NoticeDone(void *context, const Receipt *receipt);

bool notice_has_receiver(const Service *settings);

Notice *notice_send(Server *server, const json_t *body, NoticeDone *done, void *context);

/* Cuts it short. `notice` may be NULL. */
void notice_abandon(Notice *notice);
