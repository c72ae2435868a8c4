// Printing a world's standings and checksum.
#ifndef RESULTS_H
#define RESULTS_H

#include <inttypes.h>

#include "check.h"

static inline void print_results(const MrWorld *world, const MrTrack *track) {
    MrCar cars[MR_MAX_CARS];
    size_t count;
    CHECK(mr_world_cars(world, track, cars, MR_MAX_CARS, &count));
    for (size_t rank = 1; rank <= count; rank++) {
        for (const MrCar *car = cars; car < cars + count; car++) {
            if (car->rank != rank) continue;
            printf("%zu. seat %d, ", rank, car->seat);
            if (car->status == MR_CAR_STATUS_FINISHED) printf("%.3f s\n", car->lap_start_s);
            else puts("did not finish");
        }
    }
    MrWorldInfo info;
    CHECK(mr_world_info(world, &info));
    printf("checksum %016" PRIx64 "\n", info.checksum);
}

#endif
