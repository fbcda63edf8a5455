# Compiles `file` into `target` as `extern const std::string_view rwheel::<layer>::<symbol>`.
# `file` may be the name of a program that this build makes.
function(rwheel_embed_in target layer file symbol)
    if(TARGET "${file}")
        set(input "$<TARGET_FILE:${file}>")
    else()
        set(input "${CMAKE_CURRENT_SOURCE_DIR}/${file}")
    endif()
    set(script "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/WriteBytes.cmake")
    add_custom_command(
        OUTPUT ${symbol}.cpp
        COMMAND "${CMAKE_COMMAND}" "-DINPUT=${input}" -DLAYER=${layer} -DSYMBOL=${symbol} -P "${script}"
        DEPENDS "${file}" "${script}"
        VERBATIM)
    target_sources(${target} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/${symbol}.cpp")
endfunction()

function(rwheel_embed layer file symbol)
    rwheel_embed_in(rwheel_${layer} ${layer} "${file}" ${symbol})
endfunction()
