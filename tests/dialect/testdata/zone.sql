select (d || ' MSK')::timestamptz, d::timestamp at time zone 'MSK', (d || '+00')::timestamptz at time zone 'msk' from unnest(array['1900-01-01 00:00', '1925-07-01 00:00', '1991-12-01 00:00', '2010-07-01 12:00', '2011-03-27 01:59', '2011-03-27 02:30', '2011-03-27 03:00', '2012-01-01 00:00', '2014-10-26 01:30', '2014-10-26 02:00', '2024-07-01 00:00', '2200-01-01 00:00']) d
select a, ('2010-07-01 12:00 ' || a)::timestamptz, timestamptz '1995-01-15 12:00+00' at time zone a from unnest('{ART,ARST,CLT,CLST,GYT,PYT,VET,DAVT,MAWT,AMST,AMT,ANAT,AZT,GET,IRKT,KGT,KRAT,LKT,MAGT,NOVT,OMST,PETT,SGT,TMT,ULAT,VLAT,YAKT,YEKT,FKT,LHDT,VOLT,IOT,CKT,EAST,KOST,LINT,NUT,TKT,MSD,CHADT,NFT,PST,CET,Z}'::text[]) a
select make_timestamptz(2010, 7, 1, 0, 0, 0, 'MSK'), date_trunc('day', timestamptz '2010-07-01 12:00+00', 'MSK'), date_add(timestamptz '2010-01-01 12:00+00', '6 months', 'MSK')
select to_timestamp('2012-07-01 MSK', 'YYYY-MM-DD TZ'), to_timestamp('2010-07-01 MSK', 'YYYY-MM-DD TZ')
select w::timestamptz = now(), w::timestamp = localtimestamp, w::date = current_date, w::time = localtime from (values ('now'), (' NOW ')) t(w)
select w::date - current_date, w::timestamp - current_date from (values ('today'), ('yesterday'), ('tomorrow 10:00')) t(w)
select '{now}'::timestamptz[] = array[now()], w::date[] = array[current_date, current_date + 1] from (values ('{today,tomorrow}')) t(w)
