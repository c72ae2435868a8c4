// Eight bots race on a compiled track, with no network.
//
//   minirace track compile oval -o oval.bin && ./sim oval.bin

#include "files.h"
#include "results.h"

int main(int argc, char **argv) {
    if (argc != 2) fail("usage", "sim COMPILED_TRACK");
    size_t length;
    uint8_t *bytes = read_file(argv[1], &length);

    MrReason reason;
    MrTrack *track = allocate(mr_track_size());
    if (mr_track_init(track, mr_track_size(), bytes, length, &reason)) fail(argv[1], reason.text);

    MrSetup setup;
    CHECK(mr_setup_for_track(track, &setup));
    MrWorld *world = allocate(mr_world_size());
    if (mr_world_init(world, mr_world_size(), track, &setup, &reason)) fail("setup", reason.text);

    MrBot *bots[MR_MAX_CARS];
    for (uint8_t seat = 0; seat < setup.cars; seat++) {
        bots[seat] = allocate(mr_bot_size());
        CHECK(mr_bot_init(bots[seat], mr_bot_size(), seat, false, setup.seed));
    }

    MrWorldInfo info;
    do {
        MrInput inputs[MR_MAX_CARS];
        for (uint8_t seat = 0; seat < setup.cars; seat++) {
            CHECK(mr_bot_drive(bots[seat], world, track, &inputs[seat]));
        }
        CHECK(mr_world_step(world, track, inputs, setup.cars, NULL, 0, NULL));
        CHECK(mr_world_info(world, &info));
    } while (!info.is_over);
    print_results(world, track);

    for (uint8_t seat = 0; seat < setup.cars; seat++) free(bots[seat]);
    free(world);
    free(track);
    free(bytes);
}
