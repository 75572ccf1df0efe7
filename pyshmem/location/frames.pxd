cpdef object running_agent()
cpdef object user_site(frame=*)
