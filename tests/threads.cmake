# Between them these tests start every thread that we have. .ci/threads looks for the reports.
function(jobwarden_threaded_tests variable file)
  list(TRANSFORM ARGN PREPEND tests/${file}::test_)
  set(${variable} ${${variable}} ${ARGN} PARENT_SCOPE)
endfunction()

jobwarden_threaded_tests(of_program guard/test_state_machine.py
    a_hot_job_saves_is_killed_and_resumes_below_the_resume_threshold
    critical_with_a_switch_goes_on_on_the_cpu)
jobwarden_threaded_tests(of_program node/test_sensors.py
    nvidia_smi_stands_in_for_nvml
    nvml_takes_over_again_when_it_recovers
    the_cards_that_show_the_job_are_remembered_through_a_pause)
jobwarden_threaded_tests(of_program app/test_unfinished_runs.py a_run_is_shown_so_far_and_stored_once)
jobwarden_threaded_tests(of_program app/test_steps.py the_node_is_sampled_until_its_last_task_ends)
jobwarden_threaded_tests(of_program cluster/test_run_with_agent.py
    thermal_events_join_the_schedulers_job)
jobwarden_threaded_tests(of_program cluster/test_agent.py
    a_hung_store_stops_neither_sampling_nor_the_exit)
jobwarden_threaded_tests(of_program cluster/test_worker.py
    a_job_reaches_all_three_places_in_their_units)
jobwarden_threaded_tests(of_program analysis/test_inputs.py one_cpu_and_several_give_the_same_report)
jobwarden_threaded_tests(of_program front/test_portal.py people_at_once_get_the_same_answers)
jobwarden_pytest(program --numprocesses=3 ${of_program})

jobwarden_threaded_tests(of_library front/test_python_api.py
    run_pauses_and_resumes_while_other_threads_run_and_the_log_hangs cancel wait_until_safe)
jobwarden_pytest(library ${of_library})
set_property(TEST library APPEND PROPERTY ENVIRONMENT LD_PRELOAD=${JOBWARDEN_TSAN_LIBRARY})
