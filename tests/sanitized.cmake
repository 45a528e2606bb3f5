# The tests that can show a memory fault: those that give our code foreign bytes, and one for each
# way through it. The others repeat those ways, or cap the memory or preload a library, which
# AddressSanitizer does not allow.
set(files
    analysis/test_cases analysis/test_foreign_meanings analysis/test_gpu_logs
    analysis/test_importer_traps analysis/test_importers analysis/test_inputs
    analysis/test_odd_readings analysis/test_text_report
    app/test_records app/test_steps app/test_unfinished_runs
    cluster/test_mail cluster/test_publishing cluster/test_run_with_agent cluster/test_schedulers
    cluster/test_users_reports cluster/test_worker
    front/test_options front/test_portal front/test_portal_at_a_centre
    guard/test_power_cap guard/test_proof guard/test_state_machine
    node/test_gpu_kinds node/test_hardware node/test_sensors
    storage/test_earlier_formats storage/test_later_formats)
list(TRANSFORM files REPLACE "(.+)" "tests/\\1.py")
jobwarden_pytest(program --numprocesses=4 --dist=loadfile ${files})

# Python was not built with ASan, which has to be loaded first and would report Python's leaks.
jobwarden_pytest(library tests/front/test_python_api.py)
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libasan.so
                OUTPUT_VARIABLE asan OUTPUT_STRIP_TRAILING_WHITESPACE)
set_property(TEST library APPEND PROPERTY ENVIRONMENT
             LD_PRELOAD=${asan}:libstdc++.so.6 LSAN_OPTIONS=detect_leaks=0)
