/*
 * For a test program that raises many Lua errors; include it once. A fortified Lua raises with
 * __longjmp_chk(), which ThreadSanitizer does not see, so its record of the stack grows until it
 * crashes. This sends those jumps through the function that it does see.
 */
#ifndef TESTS_UNIT_SUPPORT_LUA_JUMPS_H
#define TESTS_UNIT_SUPPORT_LUA_JUMPS_H

#ifdef __SANITIZE_THREAD__
void plain_jump(void *target, int value) __asm__("longjmp");
void fortified_jump(void *target, int value) __asm__("__longjmp_chk");

__attribute__((visibility("default"))) void fortified_jump(void *target, int value)
{
    plain_jump(target, value);
}
#endif

#endif
