# What an old JSON value has and a new one lacks. Further keys and further items are no loss.

# One line for each value that is gone or has changed.
def lacking($old; $new; $path):
    if ($old | type) != ($new | type) then "\($path): was \($old | tojson), is \($new | tojson)"
    elif ($old | type) == "object" then
        $old | keys[] as $key
        | if $new | has($key) then lacking($old[$key]; $new[$key]; "\($path).\($key)")
          else "\($path).\($key): is gone" end
    elif ($old | type) == "array" then
        $old[] as $item
        | [$new[] | [lacking($item; .; "\($path)[]")]]
        | (min_by(length) // ["\($path)[]: \($item | tojson) is gone"])[]
    elif $old != $new then "\($path): was \($old | tojson), is \($new | tojson)"
    else empty end;

# For output whose words may change: only the keys and the types are left.
def shape: walk(if type == "object" or type == "array" then . else type end);
