/* A ring of links through a head, so that a member leaves without knowing its list. */
#ifndef LANEPOOL_LIST_H
#define LANEPOOL_LIST_H

#include <stdbool.h>

typedef struct lanepool_link {
    struct lanepool_link *previous;
    struct lanepool_link *next;
} lanepool_link;

static inline void lanepool_list_init(lanepool_link *head)
{
    head->previous = head;
    head->next = head;
}

static inline bool lanepool_list_is_empty(const lanepool_link *head)
{
    return head->next == head;
}

/* Before the head is at the end. */
static inline void lanepool_link_before(lanepool_link *place, lanepool_link *link)
{
    link->previous = place->previous;
    link->next = place;
    place->previous->next = link;
    place->previous = link;
}

static inline void lanepool_unlink(lanepool_link *link)
{
    link->previous->next = link->next;
    link->next->previous = link->previous;
    lanepool_list_init(link);
}

#endif
