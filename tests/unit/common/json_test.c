#include "common/cli/json_output.h"
#include "common/json_writer.h"
#include "common/units.h"
#include "tests/unit/support/testing.h"

#define ODD "a\"/\xff\xc2\x9b\xe2\x80\xae\xe2\x80\xac"
#define ODD_SPELT "\"a\\\"/\xef\xbf\xbd\\u009b\\u202e\\u202c\""

static void the_writer_places_commas_and_leaves_out_what_is_unset(void **state)
{
    (void)state;
    struct text json = {0};
    text_add(&json, "{");
    json_add_text(&json, "none", NULL);
    json_add_number(&json, "unset", UNSET);
    json_open(&json, "list", "[");
    json_add_text(&json, NULL, "[");
    json_add_number(&json, NULL, -1);
    json_add_number(&json, NULL, UNLIMITED);
    text_add(&json, "]");
    json_add_flag(&json, "flag", false);
    json_add_text(&json, "odd", ODD);
    text_add(&json, "}");
    assert_string_equal(json.data,
                        "{\"list\":[\"[\",-1,\"unlimited\"],\"flag\":false,\"odd\":" ODD_SPELT "}");
    text_free(&json);
}

static void the_command_prints_any_bytes_as_valid_json_that_no_terminal_acts_on(void **state)
{
    (void)state;
    json_object *root = json_output_create();
    json_put_text(root, "none", NULL);
    json_put_text(json_put(root, "list", json_object_new_array()), NULL, ODD);
    assert_string_equal(json_object_to_json_string_ext(root, JSON_C_TO_STRING_PLAIN),
                        "{\"version\":1,\"none\":null,\"list\":[" ODD_SPELT "]}");
    json_object_put(root);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_writer_places_commas_and_leaves_out_what_is_unset),
        cmocka_unit_test(the_command_prints_any_bytes_as_valid_json_that_no_terminal_acts_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
