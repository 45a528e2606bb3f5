CREATE VIEW dated_job AS
SELECT *, strftime('%Y-%m-%dT%H:%M:%SZ', start_ns / 1000000000, 'unixepoch') AS start_time,
       strftime('%Y-%m-%dT%H:%M:%SZ', end_ns / 1000000000, 'unixepoch') AS end_time,
       strftime('%Y-%m-%dT%H:%M:%SZ', submit_ns / 1000000000, 'unixepoch') AS submit_time
FROM job;
