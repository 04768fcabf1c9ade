#include "data/register/dataset_name.h"

#include "common/problem.h"
#include "tests/unit/support/testing.h"

static void a_name_matches_as_people_type_it(void **state)
{
    (void)state;
    static const struct {
        const char *typed, *name, *version;
        enum match match;
    } cases[] = {
        {"image_net", "ImageNet", NULL, MATCH_EXACT},
        {" Image Net 1K ", "imagenet-1k", NULL, MATCH_EXACT},
        {"imagenet", "ImageNet-1k", NULL, MATCH_VARIANT},
        {"ImageNet-1k", "imagenet", NULL, MATCH_VARIANT},
        {"ImageNet-1k", "imagenet", "2012", MATCH_VARIANT},
        {"imagenet-21k", "imagenet-1k", NULL, MATCH_NEAR},
        {"imagenet-21k", "imagenet", "1k", MATCH_NEAR},
        {"imagenet", "tiny-imagenet", NULL, MATCH_NEAR},
        {"imagenet", "imagenette", NULL, MATCH_NEAR},
        {"imagnet", "imagenet", NULL, MATCH_NEAR},
        {"cifar10", "CIFAR-100", NULL, MATCH_NEAR},
        {"cifar100", "CIFAR-10", NULL, MATCH_NEAR},
        {"cifar100", "CIFAR-10", "0", MATCH_NEAR},
        {"coco", "COCO", "2017", MATCH_EXACT},
        {"coco2017", "COCO", "2017", MATCH_EXACT},
        {"coco@2017", "COCO", "v2017", MATCH_EXACT},
        {"coco-2014", "COCO", "2017", MATCH_NEAR},
        {"coco@2014", "COCO", NULL, MATCH_NEAR},
        {"cifar10@2", "CIFAR-10", "2", MATCH_EXACT},
        {"squad v1.1", "SQuAD", "1.1", MATCH_EXACT},
        {"squad 11", "SQuAD", "1.1", MATCH_NEAR},
        {"squad 1", "SQuAD 1.1", NULL, MATCH_NEAR},
        {"CANÇÃO", "Canção", NULL, MATCH_EXACT},
        {"cancao", "Canc\u0327a\u0303o", NULL, MATCH_EXACT},
        {"\u201cImageNet\u20131k\u201d\u00a0", "imagenet-1k", NULL, MATCH_EXACT},
        {"悟道", "悟道", NULL, MATCH_EXACT},
        {"悟道", "万卷", NULL, MATCH_NONE},
        {"mnist", "coco", NULL, MATCH_NONE},
        {"--", "coco", NULL, MATCH_NONE},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        if (name_match(cases[i].typed, cases[i].name, cases[i].version) != cases[i].match)
            fail_msg("%s against %s, case %zu", cases[i].typed, cases[i].name, i);
}

static void a_source_matches_however_it_was_copied(void **state)
{
    (void)state;
    static const char SOURCE[] = "https://example.org/sets/birds";

    assert_int_equal(name_match_source("http://www.Example.org/sets/birds/#a", SOURCE),
                     MATCH_EXACT);
    assert_int_equal(name_match_source("example.org/sets/birds.git", SOURCE), MATCH_EXACT);
    assert_int_equal(name_match_source("example.org/sets/birds/a.tar", SOURCE), MATCH_NEAR);
    assert_int_equal(name_match_source("example.org/sets/birds?id=2", SOURCE), MATCH_NEAR);
    assert_int_equal(name_match_source("example.org/sets/birds2", SOURCE), MATCH_NONE);
    assert_int_equal(name_match_source("https://", NULL), MATCH_NONE);
    assert_true(name_has_password("https://ana:secret@example.org/a"));
    assert_false(name_has_password("git@example.org:ana/a@b"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_name_matches_as_people_type_it),
        cmocka_unit_test(a_source_matches_however_it_was_copied),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
