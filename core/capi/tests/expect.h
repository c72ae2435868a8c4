#include <string.h>

#include "../examples/check.h"

#define TEXT_OF(line) #line
#define PLACE(line) __FILE__ ":" TEXT_OF(line)
#define EXPECT(truth) ((truth) ? (void)0 : fail(PLACE(__LINE__), #truth))
#define REFUSED(status, call) EXPECT((call) == MR_STATUS_##status)
