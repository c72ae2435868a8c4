// Checks one scene or race of the conformance vectors: vector NAME.txt NAME.track

#include <inttypes.h>

#include "../examples/files.h"

static const char *word(void) {
    const char *next = strtok(NULL, " \n");
    if (!next) fail("the vector", "a line is cut short");
    return next;
}

static long long number(void) { return strtoll(word(), NULL, 10); }

static uint64_t checksum_of(const MrWorld *world) {
    MrWorldInfo info;
    CHECK(mr_world_info(world, &info));
    return info.checksum;
}

static MrCarSpec read_spec(void) {
    MrCarSpec spec;
    double *fields[] = {&spec.length_m,   &spec.width_m,        &spec.wheelbase_m,   &spec.mass_kg,
                        &spec.accel_mps2, &spec.power_w_per_kg, &spec.top_speed_mps, &spec.brake_mps2,
                        &spec.grip_mps2,  &spec.balance,        &spec.lock_rad,      &spec.steer_rate_hz,
                        &spec.restitution, &spec.friction};
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++) *fields[i] = (double)number() / 65536;
    return spec;
}

static void load_keyframe(MrWorld *world, const MrTrack *track) {
    uint8_t *bytes = allocate(mr_snapshot_size());
    size_t length = 0;
    for (const char *hex = word() + 1; *hex && length < mr_snapshot_size(); hex += 2) {
        if (sscanf(hex, "%2" SCNx8, &bytes[length++]) != 1) fail("keyframe", "it is not hex");
    }
    MrReason reason;
    if (mr_world_load(world, track, bytes, length, &reason)) fail("keyframe", reason.text);
    free(bytes);
}

int main(int argc, char **argv) {
    if (argc != 3) fail("usage", "vector NAME.txt NAME.track");
    size_t length;
    uint8_t *bytes = read_file(argv[2], &length);
    MrReason reason;
    MrTrack *track = allocate(mr_track_size());
    if (mr_track_init(track, mr_track_size(), bytes, length, &reason)) fail(argv[2], reason.text);
    FILE *file = fopen(argv[1], "r");
    if (!file) fail(argv[1], strerror(errno));

    MrWorld *world = allocate(mr_world_size());
    MrSetup setup = {0};
    MrInput inputs[MR_MAX_CARS] = {{0}};
    long ticks = 0;
    for (char line[4096]; fgets(line, sizeof line, file);) {
        const char *keyword = strtok(line, " \n");
        if (!keyword) continue;
        if (!strcmp(keyword, "race")) {
            setup.hz = (uint8_t)number();
            setup.laps = (uint8_t)number();
            setup.seed = (uint32_t)number();
            setup.last_tick = (uint32_t)number();
        } else if (!strcmp(keyword, "car") && setup.cars < MR_MAX_CARS) {
            setup.specs[setup.cars++] = read_spec();
        } else if (!strcmp(keyword, "grid")) {
            if (mr_world_init(world, mr_world_size(), track, &setup, &reason)) fail("grid", reason.text);
            if (checksum_of(world) != strtoull(word(), NULL, 16)) fail("grid", "the checksum differs");
        } else if (!strcmp(keyword, "keyframe")) {
            load_keyframe(world, track);
        } else if (!strcmp(keyword, "tick")) {
            const char *tick = word();
            uint64_t checksum = strtoull(word(), NULL, 16);
            for (const char *seat; (seat = strtok(NULL, " \n"));) {
                MrInput *input = &inputs[(unsigned)atoi(seat) % MR_MAX_CARS];
                input->steer = (int8_t)number();
                input->throttle = (uint8_t)number();
                input->brake = (uint8_t)number();
                input->buttons = (uint8_t)number();
            }
            CHECK(mr_world_step(world, track, inputs, setup.cars, NULL, 0, NULL));
            if (checksum_of(world) != checksum) fail("the checksum differs at tick", tick);
            ticks++;
        } else if (!strcmp(keyword, "end") && ticks > 0) {
            printf("ok %s %ld\n", argv[1], ticks);
            return 0;
        }
    }
    fail(argv[1], "it has no ticks, or is cut short");
    return 1;
}
